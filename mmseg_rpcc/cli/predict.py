"""Write class-id PNGs and overlays for an image, a video or a folder of them."""

from __future__ import annotations

import argparse
import sys

from .config_arguments import add_config_arguments
from .progress import progress_bar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument('checkpoint', help="the model's weights")
    parser.add_argument('input', help='an image, a video, or a folder of them')
    parser.add_argument('--out', required=True, help='the folder for labels/ and overlays/')
    parser.add_argument('--thermal', help='thermal partners with the same stems, or the one file')
    parser.add_argument(
        '--adapt', action='store_true', help='adapt to the frames as they come, without source data'
    )
    parser.add_argument(
        '--method',
        help='adapt with this, such as BatchStatistics, Tent or CoTTA '
        "(default: the config's hook, or else SteadyTTA)",
    )
    parser.add_argument(
        '--precision', choices=['float32', 'bfloat16'], help='default: bfloat16 where it is native'
    )
    parser.add_argument('--device', help='such as cpu or cuda:1 (default: a GPU, if there is one)')


def run(args: argparse.Namespace) -> None:
    from .. import apis
    from ..apis.running import quiet
    from ..engine.memory import keep_freed_memory

    keep_freed_memory()
    cfg = apis.load_config(args.config, args.cfg_options)
    lines: list[str] = []
    with progress_bar('Predicting') as report, quiet():
        done = apis.predict(
            cfg,
            args.checkpoint,
            args.input,
            args.out,
            args.thermal,
            args.adapt,
            args.method,
            args.device,
            report,
            args.precision,
            lines.append,
        )
    print(*lines, f'Frames predicted: {done.frames}, into {args.out}', sep='\n')
    if done.faults:
        print(*(f'Skipped: {fault}' for fault in done.faults), sep='\n', file=sys.stderr)
        raise SystemExit(1)
