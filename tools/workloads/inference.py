"""Prediction from files to files, and a step of test-time adaptation."""

from __future__ import annotations

from pathlib import Path

from mmseg_rpcc import apis
from mmseg_rpcc.engine.layout import use_channels_last
from mmseg_rpcc.engine.memory import keep_freed_memory
from mmseg_rpcc.tta import Adapter

import cv2
import mmcv
import numpy as np
import torch
from mmseg.apis import inference_model, init_model
from mmseg.registry import MODELS
from mmseg.structures import SegDataSample

from .clock import DEVICE, GPU, Clock, Version
from .data import CLASSES
from .plain import PlainNightTTA

_PREDICTED = 'source-only_refinenet-lw-r101_60k_cityscapes-600x600'


def night_tta(config: str, root: Path, version: Version, clock: Clock) -> None:
    """From frames in memory to class maps."""
    model = MODELS.build(apis.load_config(config).model).to(DEVICE)
    method = 'NightTTA' if version.fast else PlainNightTTA
    if version.fast:
        # As the test loop does.
        use_channels_last(model)
        keep_freed_memory()
    adapter = Adapter(model, method, precision=version.precision, fast_layers=version.fast)
    frames = list(torch.randint(256, (8 if GPU else 2, 4, 480, 640), dtype=torch.uint8))
    clock.start()
    for _ in range(clock.steps):
        samples = [SegDataSample(metainfo=dict(ori_shape=(480, 640))) for _ in frames]
        adapter.step(dict(inputs=frames, data_samples=samples))[0].pred_sem_seg.cpu()
        clock.tick()


def predict(root: Path, version: Version, clock: Clock) -> None:
    """The plain version writes class ids alone, and ours its overlays too."""
    cfg = apis.load_config(_PREDICTED)
    cfg.model.backbone.init_cfg = None
    weights, frames = root / 'predicted.pth', root / f'frames-{clock.steps}'
    if not weights.exists():
        meta = dict(dataset_meta=CLASSES)
        torch.save(dict(state_dict=MODELS.build(cfg.model).state_dict(), meta=meta), weights)
    if not frames.exists():
        frames.mkdir()
        frame = mmcv.imresize(mmcv.imread(root / 'images/0.png'), (1920, 1080))
        for index in range(clock.steps):
            cv2.imwrite(str(frames / f'{index}.png'), frame)
    if version.fast:
        keep_freed_memory()  # As the command does.
        apis.predict(
            cfg,
            weights,
            frames,
            root / 'predicted',
            report=lambda *_: clock.tick(),
            precision=version.precision,
        )
        return
    model = init_model(cfg, str(weights), DEVICE)
    clock.start()
    for path in frames.iterdir():
        classes = inference_model(model, str(path)).pred_sem_seg.data[0]
        cv2.imwrite(str(root / path.name), classes.cpu().numpy().astype(np.uint8))
        clock.tick()
