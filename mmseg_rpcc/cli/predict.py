"""Write class-id PNGs and overlays for an image, a video or a folder of them."""

import argparse
import sys

from .. import apis
from ..apis.running import quiet
from ..tta.methods import METHODS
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
        choices=METHODS,
        help="adapt with this (default: the config's hook, or NightTTA with thermal, or Tent)",
    )
    parser.add_argument('--device', help='such as cpu or cuda:1 (default: a GPU, if there is one)')


def run(args: argparse.Namespace) -> None:
    cfg = apis.load_config(args.config, args.cfg_options)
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
        )
    print(f'Frames predicted: {done.frames}, into {args.out}')
    if done.faults:
        print(*(f'Skipped: {fault}' for fault in done.faults), sep='\n', file=sys.stderr)
        raise SystemExit(1)
