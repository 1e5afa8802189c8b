"""The ``mmseg-rpcc`` command. This package parses arguments; ``apis`` does the work.

Each command imports ``apis`` only when it runs, so that ``--help`` does not wait for torch.
"""

from __future__ import annotations

import argparse
from typing import Sequence

from ..errors import UsageError
from . import adapt, check_data, compare, convert, demo, export, predict, test, train

_COMMANDS = {
    'demo': demo,
    'adapt': adapt,
    'predict': predict,
    'export': export,
    'train': train,
    'test': test,
    'check-data': check_data,
    'convert': convert,
    'compare': compare,
}


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog='mmseg-rpcc', description='Domain adaptation for MMSegmentation.'
    )
    commands = parser.add_subparsers(dest='command', required=True)
    for name, module in _COMMANDS.items():
        module.add_arguments(
            commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        )
    args = parser.parse_args(argv)
    try:
        _COMMANDS[args.command].run(args)
    except (UsageError, OSError, TypeError) as error:
        # A misspelt option ends as a constructor's TypeError. Any other is a fault of ours.
        if isinstance(error, TypeError) and 'unexpected keyword argument' not in str(error):
            raise
        # Torch puts a data worker's whole traceback in front of the message.
        message = str(error).rpartition(f'{type(error).__name__}: ')[2].strip()
        raise SystemExit(f'mmseg-rpcc: error: {message}') from error
