"""Time an RPCC step through the real runner: the defaults beside plain float32 in NCHW."""

from __future__ import annotations

import argparse
import multiprocessing
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from mmseg_rpcc import apis
from mmseg_rpcc.datasets.street_scenes import write_street_scenes
from mmseg_rpcc.engine.hooks import ProgressHook
from mmseg_rpcc.engine.memory import peak_memory

import torch
from rich.console import Console
from rich.table import Table

GPU = torch.cuda.is_available()
# The network's config, the crop, and the batch size of each stream.
WORK = [('refinenet-lw_r18', 192, 2), ('refinenet-lw_r101', 600, 4 if GPU else 1)]
SETTINGS: dict[str, dict] = {
    'plain': dict(precision='float32', channels_last=False),
    'float32, channels-last': dict(precision='float32'),
    'default': dict(),
}


def measure(
    folder: Path, network: str, crop: int, batch: int, setting: dict, steps: int
) -> tuple[float, float, float]:
    """Return the seconds of the first step and of a later one, and the peak memory in GiB."""
    cfg = apis.load_config('rpcc_refinenet-lw-tiny_streets-to-fog', work_dir=folder)
    cfg.model.segmentor = apis.load_config(network).model
    cfg.model.segmentor.backbone.init_cfg = None
    cfg.optim_wrapper = apis.load_config('adapt_250').optim_wrapper
    cfg.train_cfg.update(setting, max_iters=steps + 2)
    cfg.default_hooks.checkpoint = cfg.load_from = None
    cfg.log_level = 'ERROR'
    for loader in (cfg.train_dataloader, cfg.target_dataloader):
        loader.update(batch_size=batch, num_workers=4 if GPU else 0)
        loader.dataset.data_root = str(folder)
        loader.dataset.pipeline[2] = dict(type='Resize', scale=(crop, crop))

    stamps: list[float] = []
    # The runner logs each step's losses, which waits for the GPU.
    hook = ProgressHook(lambda done, total: stamps.append(time.perf_counter()))
    runner = apis.train(cfg, [hook])
    first = runner.message_hub.get_scalar('train/time').data[0][0]
    later = statistics.median(end - start for start, end in zip(stamps[1:], stamps[2:]))
    return first, later, peak_memory() / 2**30


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--steps', type=int, default=20 if GPU else 7, help='steps to time')
    steps = parser.parse_args().steps
    device = torch.cuda.get_device_name() if GPU else f'CPU, {torch.get_num_threads()} threads'
    headings = ('work', 'setting', 'first step, s', 'step, s', 'speed-up', 'peak, GiB')
    table = Table(*headings, title=f'{device}; torch {torch.__version__}')
    with tempfile.TemporaryDirectory() as folder:
        for split in ('source', 'target'):
            write_street_scenes(Path(folder), split, count=8, seed=0, labelled=True)
        for network, crop, batch in WORK:
            plain = 0.0
            for name, setting in SETTINGS.items():
                # A process each, so that peaks and warm-ups are their own.
                with ProcessPoolExecutor(1, multiprocessing.get_context('spawn')) as process:
                    job = process.submit(
                        measure, Path(folder), network, crop, batch, setting, steps
                    )
                first, step, peak = job.result()
                plain = plain or step
                figures = f'{first:.2f}', f'{step:.3f}', f'{plain / step:.1f}x', f'{peak:.1f}'
                table.add_row(f'{network}, {batch} + {batch} crops of {crop}', name, *figures)
    Console(width=130).print(table)


if __name__ == '__main__':
    main()
