"""Adapt a trained model to a folder of unlabelled images, with its source data."""

import argparse

from .config_arguments import add_config_arguments, add_launcher_arguments, run_options
from .progress import progress_bar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument('checkpoint', help='the weights that the config trained')
    parser.add_argument('--target', required=True, help='a folder of unlabelled images')
    parser.add_argument(
        '--work-dir',
        required=True,
        help='for the model folder adapted/, report.png and config.py; a stopped run resumes in it',
    )
    parser.add_argument(
        '--iters', type=int, help='default: ten passes over the target, from 250 to 10,000'
    )
    parser.add_argument(
        '--method', default='steady', help='steady (our recipe, and the default), rpcc or dacs'
    )
    add_launcher_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from .. import apis
    from ..apis.running import quiet
    from ..visualization.report import verdict

    with progress_bar('Adapting') as report, quiet():
        done = apis.adapt(
            args.config,
            args.checkpoint,
            args.target,
            args.work_dir,
            args.iters,
            report,
            run_options(args),
            args.method,
        )
    if done.changes:
        print(verdict(done.changes))
        print(f'Report: {done.report}\nModel:  {done.model}\nConfig: {done.config}')
