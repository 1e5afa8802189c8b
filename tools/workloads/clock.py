"""Times the steps of a workload, and counts its arithmetic."""

from __future__ import annotations

import statistics
import time
from contextlib import ExitStack
from typing import Any, NamedTuple

from mmseg_rpcc.engine.memory import peak_memory

import torch
from torch.utils._python_dispatch import TorchDispatchMode

GPU = torch.cuda.is_available()
DEVICE = torch.device('cuda' if GPU else 'cpu')
aten = torch.ops.aten


class Version(NamedTuple):
    fast: bool
    precision: str


class Measurement(NamedTuple):
    first: float
    """The seconds until the first step ends, set-up included."""
    step: float
    memory: int
    """The peak in bytes, less what the imports had taken."""
    operations: float


class Clock:
    """A workload calls ``start`` once it is set up, and ``tick`` after each of ``steps`` steps."""

    def __init__(self, steps: int, counts: bool, profiles: bool) -> None:
        self.steps = steps
        self.counter = _OperationCounter() if counts else None
        self.profiler = torch.profiler.profile(record_shapes=True) if profiles else None
        self.watching = ExitStack()
        self.idle_memory = 0 if GPU else peak_memory()
        self.stamps = [time.perf_counter()]

    def start(self) -> None:
        if self.counter is not None:
            self.watching.enter_context(self.counter)

    def tick(self) -> None:
        if GPU:
            torch.cuda.synchronize()
        self.watching.close()
        self.stamps.append(time.perf_counter())
        if self.profiler is not None and len(self.stamps) == self.steps:
            self.watching.enter_context(self.profiler)

    def measurement(self) -> Measurement:
        if self.profiler is not None:
            order = 'self_cuda_time_total' if GPU else 'self_cpu_time_total'
            print(self.profiler.key_averages().table(sort_by=order, row_limit=25))
        first, *later = (end - start for start, end in zip(self.stamps, self.stamps[1:]))
        operations = self.counter.operations if self.counter else 0.0
        memory = peak_memory() - self.idle_memory
        return Measurement(first, statistics.median(later), memory, operations)


class _OperationCounter(TorchDispatchMode):
    """Of convolutions and matrix products. Torch's own counter holds on to activations."""

    operations = 0.0

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = op(*args, **(kwargs or {}))
        kind = op.overloadpacket
        if kind is aten.convolution:
            self.operations += 2 * (args[0] if args[6] else result).numel() * args[1][0].numel()
        elif kind is aten.convolution_backward:
            once = 2 * args[1 if args[7] else 0].numel() * args[2][0].numel()
            self.operations += once * sum(args[10][:2])
        elif kind in (aten.mm, aten.addmm, aten.bmm, aten.baddbmm):
            self.operations += 2 * result.numel() * args[-1].shape[-2]
        return result


def arithmetic_limit(precision: str) -> float:
    """Return the operations a second of the machine's best convolution."""
    kind, batch = getattr(torch, precision), 64 if GPU else 1
    images, kernels = (
        torch.randn(shape, device=DEVICE).to(kind, memory_format=torch.channels_last)
        for shape in ((batch, 512, 64, 64), (512, 512, 3, 3))
    )
    seconds = []
    for _ in range(10):
        start = time.perf_counter()
        output = torch.conv2d(images, kernels)
        output[0, 0, 0, 0].item()
        seconds.append(time.perf_counter() - start)
    return 2 * output.numel() * kernels[0].numel() / min(seconds)
