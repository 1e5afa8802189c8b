"""Train or adapt a model from a config."""

import argparse

from .config_arguments import add_run_arguments, config_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_arguments(parser)
    parser.add_argument(
        '--resume', action='store_true', help="continue from the work directory's last checkpoint"
    )
    parser.add_argument(
        '--amp', action='store_true', help='mixed precision; shipped configs use it by default'
    )


def run(args: argparse.Namespace) -> None:
    from .. import apis

    cfg = config_from(args)
    cfg.resume = args.resume or cfg.get('resume', False)
    if args.amp and cfg.optim_wrapper.get('type', 'OptimWrapper') == 'OptimWrapper':
        cfg.optim_wrapper.update(type='AmpOptimWrapper', loss_scale='dynamic')
    apis.train(cfg)
