"""Turn a checkpoint of FIFO, DAEN, FEANet, DAFormer, HRDA, MIC or MiT into a model folder."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('file', help="the other authors' checkpoint")
    parser.add_argument('--out', required=True, help='the folder for config.py and model.pth')


def run(args: argparse.Namespace) -> None:
    from .. import apis

    done = apis.convert(args.file, args.out)
    print(f'{args.file} holds {done.network}, and all {done.tensors} of its tensors are placed.')
    if done.left_out:
        print(f'Left out, as no prediction depends on them: {", ".join(done.left_out)}')
    print(f'Config:  {done.config}\nWeights: {done.checkpoint}')
