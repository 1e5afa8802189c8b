"""The flags that the commands with a config share, as mmseg's tools have them."""

from __future__ import annotations

import argparse
import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mmengine.config import Config


class _Overrides(argparse.Action):
    def __call__(self, *args: Any, **kwargs: Any) -> None:
        from mmengine.config import DictAction

        DictAction(self.option_strings, self.dest)(*args, **kwargs)


def add_config_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('config', help='a config file, or the name of a shipped config')
    parser.add_argument(
        '--cfg-options',
        nargs='+',
        action=_Overrides,
        metavar='KEY=VALUE',
        help='override settings, such as train_cfg.max_iters=500 or key="[a,b]"',
    )


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument('--work-dir', help='where to write (default: work_dirs/<config name>)')
    add_launcher_arguments(parser)


def add_launcher_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--launcher',
        choices=['none', 'pytorch', 'slurm', 'mpi'],
        default='none',
        help='job launcher',
    )
    parser.add_argument('--local_rank', '--local-rank', type=int, default=0, help='set by torch')


def run_options(args: argparse.Namespace) -> dict:
    os.environ.setdefault('LOCAL_RANK', str(args.local_rank))
    return {'launcher': args.launcher, **(args.cfg_options or {})}


def config_from(args: argparse.Namespace) -> Config:
    from ..apis import load_config

    return load_config(args.config, run_options(args), args.work_dir)
