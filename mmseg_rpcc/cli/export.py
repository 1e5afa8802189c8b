"""Write a trained network as a model folder, with no training state."""

import argparse

from .config_arguments import add_config_arguments
from .progress import progress_bar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument('checkpoint', help='the weights to export')
    parser.add_argument('--out', required=True, help='the folder for config.py and model.pth')
    parser.add_argument(
        '--network', choices=['student', 'teacher'], help='default: the one that the config scores'
    )
    parser.add_argument(
        '--onnx', action='store_true', help='also write model.onnx, checked against onnxruntime'
    )
    parser.add_argument(
        '--size',
        type=int,
        nargs=2,
        metavar=('HEIGHT', 'WIDTH'),
        help='to trace the ONNX model at (default: the training crop)',
    )


def run(args: argparse.Namespace) -> None:
    from .. import apis
    from ..apis.running import quiet

    cfg = apis.load_config(args.config, args.cfg_options)
    with progress_bar('Exporting'), quiet():
        done = apis.export(cfg, args.checkpoint, args.out, args.network, args.onnx, args.size)
    opens = 'mmseg with this plugin' if done.needs_plugin else 'any mmseg, without this plugin'
    print(f'{done.config} and {done.checkpoint} open in {opens}.')
    if done.onnx:
        size = 'any size' if done.onnx_size is None else '{1}x{0} only'.format(*done.onnx_size)
        print(f'{done.onnx} takes {size}, and onnxruntime agrees within {done.onnx_error:.0e}.')
