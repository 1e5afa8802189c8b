"""Time our defaults beside the plain versions, on this machine's GPU or else its CPU."""

from __future__ import annotations

import argparse
import multiprocessing
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, Callable

from mmseg_rpcc.apis.running import quiet
from mmseg_rpcc.engine.precision import fastest_precision

import torch
from mmengine.registry import init_default_scope
from rich.console import Console
from rich.markup import escape
from rich.table import Table
from workloads import inference, training
from workloads.clock import DEVICE, GPU, Clock, Measurement, Version, arithmetic_limit
from workloads.data import write_pairs

_RPCC = 'rpcc_refinenet-lw-r101_60k_cityscapes-to-foggyzurich-600x600'
_DAFORMER = 'daformer_mit-b5_40k_gta5-to-cityscapes-512x512'
_HRDA, _MIC = (f'{name}_mit-b5_40k_gta5-to-cityscapes-1024x1024' for name in ('hrda', 'mic'))
_PAPERS_SIZES: dict[str, Callable] = {
    'rpcc': partial(training.train, _RPCC, 600, 4),
    'daformer': partial(training.train, _DAFORMER, 512, 2),
    'hrda': partial(training.train, _HRDA, 1024, 2),
    'mic': partial(training.train, _MIC, 1024, 2),
}
_CPU_SIZES: dict[str, Callable] = {
    'rpcc': partial(training.train, _RPCC, 600, 1),
    'daformer': partial(training.train, _DAFORMER, 512, 1),
    'hrda': partial(training.train, _HRDA, 512, 1),
    'mic': partial(training.train, _MIC, 512, 1),
}
USUAL_ROWS: dict[str, Callable] = {
    **(_PAPERS_SIZES if GPU else _CPU_SIZES),
    'night-tta': partial(inference.night_tta, 'three-branch_feanet-r152'),
    'night-tta-small': partial(inference.night_tta, 'three-branch_r18'),
    'predict': inference.predict,
    'loading': partial(training.load, False),
    'loading-cached': partial(training.load, True),
    'losses': partial(training.losses, 19, 4),
}
ROWS: dict[str, Callable] = {
    **USUAL_ROWS,
    **{f'{name}-full': workload for name, workload in _PAPERS_SIZES.items()},
    **{
        f'rpcc-{name}': partial(training.train, _RPCC, 384, 2, backbone=name)
        for name in ('resnet18', 'resnet50-v1c', 'mit-b0', 'swin-t', 'hrnet18')
    },
    'losses-2': partial(training.losses, 2, 4),
    'losses-150': partial(training.losses, 150, 1),
}
_IN_FLOAT32 = ('loading', 'losses')
"""The starts of the quick rows, which have no half precision."""
VERSIONS = dict(
    plain=Version(False, 'float32'), float32=Version(True, 'float32'), default=Version(True, 'auto')
)


def measure(row: str, root: Path, version: Version, steps: int, profiles: bool) -> Measurement:
    init_default_scope('mmseg')
    torch.manual_seed(0)
    clock = Clock(1 + steps, not version.fast, profiles)
    with quiet():
        ROWS[row](root, version, clock)
    return clock.measurement()


def in_own_process(function: Callable, *args: Any) -> Any:
    """So that each peak and warm-up is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context('spawn')) as process:
        return process.submit(function, *args).result()


def cells(name: str, ours: Measurement, plain: Measurement | None, limit: float) -> list[str]:
    shown = [name, f'{ours.step:.3g}', f'{ours.memory / 2**30:.2f}']
    if plain is None:
        return [*shown, f'{ours.first - ours.step:.1f}']
    return [
        *shown,
        # The plain version's first step is slowed by the count of its operations.
        '' if ours is plain else f'{ours.first - ours.step:.1f}',
        f'{plain.step / ours.step:.2f}x',
        f'{ours.memory / plain.memory:.0%}',
        f'{plain.operations / ours.step / limit:.0%}' if plain.operations else '',
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--rows', nargs='+', choices=ROWS, default=list(USUAL_ROWS))
    parser.add_argument('--versions', nargs='+', choices=VERSIONS, default=list(VERSIONS))
    parser.add_argument('--steps', type=int, default=5, help='timed, after the first')
    parser.add_argument('--profile', action='store_true', help="list the last step's operators")
    args = parser.parse_args()

    precisions = dict(float32='float32', auto=fastest_precision(DEVICE))
    limits = {name: arithmetic_limit(precision) for name, precision in precisions.items()}
    machine = torch.cuda.get_device_name() if GPU else f'CPU, {torch.get_num_threads()} threads'
    rates = {f'{limits[name] / 1e9:.0f} GFLOP/s in {each}' for name, each in precisions.items()}
    table = Table(
        *('work', 'version', 'step, s', 'peak, GiB', 'warm-up, s', 'speed', 'memory', 'of limit'),
        title=escape(f'{machine}; torch {torch.__version__}; {", ".join(sorted(rates))}'),
    )
    with tempfile.TemporaryDirectory() as folder:
        write_pairs(Path(folder))
        for row in args.rows:
            plain, quick = None, row.startswith(_IN_FLOAT32)
            for name, version in VERSIONS.items():
                if name in args.versions and not (quick and name == 'float32'):
                    steps = args.steps * (4 if quick else 1)
                    os.environ['THP_MEM_ALLOC_ENABLE'] = str(int(version.fast))
                    ours = in_own_process(measure, row, Path(folder), version, steps, args.profile)
                    plain = plain if version.fast else ours
                    shown = [row, *cells(name, ours, plain, limits[version.precision])]
                    print(*shown, flush=True)
                    table.add_row(*shown)
    Console(width=110).print(table)


if __name__ == '__main__':
    main()
