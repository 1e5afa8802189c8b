"""Train and adapt a small model on synthetic foggy streets, with no download."""

import argparse
from pathlib import Path

from rich.console import Console
from rich.table import Table

from .. import apis

_COLUMNS = {'before': 'before', 'source_only': 'source only, as long', 'adapted': 'after RPCC'}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('shift', nargs='?', choices=['fog'], default='fog', help='what to adapt to')
    parser.add_argument(
        '--work-dir', type=Path, default='work_dirs/demo-fog', help='default: %(default)s'
    )
    parser.add_argument('--seed', type=int, default=0, help='seeds the scenes and the training')


def run(args: argparse.Namespace) -> None:
    print(
        'The data is synthetic: this shows RPCC at work, not its accuracy on real fog.', flush=True
    )
    results = apis.run_fog_demo(args.work_dir, args.seed)
    table = Table('class', title='IoU on unseen synthetic scenes in fog')
    for heading in _COLUMNS.values():
        table.add_column(heading, justify='right')
    for name in results['class_iou']['before']:
        table.add_row(name, *(f'{results["class_iou"][run][name]:.1f}' for run in _COLUMNS))
    table.add_section()
    table.add_row('mIoU', *(f'{results[run]:.1f}' for run in _COLUMNS), style='bold')
    Console().print(table)
    print(f'Picture: {args.work_dir / "comparison.png"}\nScores:  {args.work_dir / "results.json"}')
