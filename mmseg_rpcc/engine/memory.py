"""How much memory this process has needed."""

import resource
import sys
from pathlib import Path

import torch


def peak_memory() -> int:
    """Return the most bytes that it has held: on its GPU, or else on the host."""
    if torch.cuda.is_initialized():
        return torch.cuda.max_memory_reserved()
    if sys.platform != 'linux':
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # On Linux, getrusage would include the peak of the process that started this one.
    return 1024 * int(Path('/proc/self/status').read_text().partition('VmHWM:')[2].split()[0])
