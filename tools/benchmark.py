"""Time a step of RPCC and of Night-TTA: the defaults beside plain float32 in NCHW."""

from __future__ import annotations

import argparse
import multiprocessing
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Callable

from mmseg_rpcc import apis
from mmseg_rpcc.datasets.street_scenes import write_street_scenes
from mmseg_rpcc.engine.hooks import ProgressHook
from mmseg_rpcc.engine.layout import use_channels_last
from mmseg_rpcc.engine.memory import peak_memory
from mmseg_rpcc.tta import Adapter

import torch
from mmengine.registry import init_default_scope
from mmseg.registry import MODELS
from mmseg.structures import SegDataSample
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
NIGHT_BATCH = 8 if GPU else 2
NIGHT_SETTINGS: dict[str, dict] = {
    'plain': dict(channels_last=False),
    'default': {},
    'bfloat16': dict(precision='bfloat16'),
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


def measure_night(batch: int, setting: dict, steps: int) -> tuple[float, float, float]:
    """The same for Night-TTA's adapter on the small model, at 480x640."""
    init_default_scope('mmseg')
    model = MODELS.build(apis.load_config('three-branch_r18').model).to('cuda' if GPU else 'cpu')
    if setting.get('channels_last', True):
        use_channels_last(model)
    adapter = Adapter(model, 'NightTTA', precision=setting.get('precision', 'float32'))
    frames = list(torch.randint(256, (batch, 4, 480, 640), dtype=torch.uint8))
    seconds = []
    for _ in range(steps + 1):
        samples = [SegDataSample(metainfo=dict(ori_shape=(480, 640))) for _ in frames]
        start = time.perf_counter()
        adapter.step(dict(inputs=frames, data_samples=samples))[0].pred_sem_seg.cpu()
        seconds.append(time.perf_counter() - start)
    return seconds[0], statistics.median(seconds[1:]), peak_memory() / 2**30


def add_rows(table: Table, work: str, run: Callable, settings: dict[str, dict], steps: int) -> None:
    plain = 0.0
    for name, setting in settings.items():
        # A process each, so that peaks and warm-ups are their own.
        with ProcessPoolExecutor(1, multiprocessing.get_context('spawn')) as process:
            first, step, peak = process.submit(run, setting, steps).result()
        plain = plain or step
        table.add_row(
            work, name, f'{first:.2f}', f'{step:.3f}', f'{plain / step:.1f}x', f'{peak:.1f}'
        )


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
            work = f'{network}, {batch} + {batch} crops of {crop}'
            add_rows(
                table, work, partial(measure, Path(folder), network, crop, batch), SETTINGS, steps
            )
    work = f'Night-TTA, {NIGHT_BATCH} frames of 640x480'
    add_rows(table, work, partial(measure_night, NIGHT_BATCH), NIGHT_SETTINGS, steps)
    Console(width=130).print(table)


if __name__ == '__main__':
    main()
