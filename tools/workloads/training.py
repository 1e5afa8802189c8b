"""A training step, through the runner, and its data and losses alone."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from mmseg_rpcc import apis
from mmseg_rpcc.models.backbones.presets import backbone_config
from mmseg_rpcc.uda.batch import Batch
from mmseg_rpcc.uda.head_logits import HeadLogits
from mmseg_rpcc.uda.pseudo_labelers import DEPL, Progress
from mmseg_rpcc.uda.target_pass import TargetPass

import torch
import torch.nn.functional as F
from mmengine.hooks import Hook
from mmseg.registry import DATASETS, MODELS

from .clock import DEVICE, GPU, Clock, Version
from .data import IMAGES, pairs
from .plain import LOSSES
from tests import equations


class _ClockHook(Hook):
    def __init__(self, clock: Clock) -> None:
        self.clock = clock

    def before_train_epoch(self, runner: Any) -> None:
        self.clock.start()

    def after_train_iter(self, runner: Any, **kwargs: Any) -> None:
        self.clock.tick()


def train(
    config: str,
    crop: int,
    batch: int,
    root: Path,
    version: Version,
    clock: Clock,
    backbone: str | None = None,
) -> None:
    """Run a shipped config on synthetic data, from random weights."""
    cfg = apis.load_config(config, work_dir=root / 'work')
    cfg.update(load_from=None, log_level='ERROR')
    cfg.default_hooks.update(checkpoint=None)
    del cfg.default_hooks.pictures
    cfg.train_cfg.update(
        max_iters=clock.steps,
        precision=version.precision,
        channels_last=version.fast,
        fast_layers=version.fast,
    )
    pipeline = _pipeline()
    pipeline[3].update(crop_size=(crop, crop))
    for loader in (cfg.train_dataloader, cfg.target_dataloader):
        loader.update(batch_size=batch, num_workers=6 if GPU else 0)
        loader.dataset = pairs(root, pipeline)
    model, network = cfg.model, cfg.model.segmentor
    model.update(patience=None)
    network.data_preprocessor.size = (crop, crop)
    if backbone is not None:
        network.backbone = backbone_config(backbone)
    network.backbone.init_cfg = None
    if 'detail_size' in network:
        network.detail_size = (crop // 2, crop // 2)
    if model.get('source_passes'):
        # The feature distance insists on a file of weights.
        weights = root / f'{network.backbone.type}.pth'
        if not weights.exists():
            torch.save(MODELS.build(network.backbone).state_dict(), weights)
        network.backbone.init_cfg = dict(type='Pretrained', checkpoint=str(weights))
    if model.pseudo_labeler.type == 'DEPL':
        model.pseudo_labeler.threshold = None
    for each in () if version.fast else model.target_passes:
        each.losses = [dict(loss, type=LOSSES[loss['type']]) for loss in each.losses]
    apis.train(cfg, [_ClockHook(clock)])


def load(cached: bool, root: Path, version: Version, clock: Clock) -> None:
    """A step is one pass of a worker over the files."""
    torch.set_num_threads(1)
    kind = 'ImageFolderDataset' if version.fast else 'BaseSegDataset'
    config = pairs(root, _pipeline(), kind)
    if cached and version.fast:
        config.update(decoded_cache=str(root / 'decoded'))
    dataset = DATASETS.build(config)
    for _ in range(clock.steps):
        for index in range(IMAGES):
            dataset[index]
        clock.tick()


def losses(classes: int, crops: int, root: Path, version: Version, clock: Clock) -> None:
    """From the teacher's and the student's logits at stride 4, to the student's gradient."""
    teacher, student = 3 * torch.randn(2, crops, classes, 150, 150, device=DEVICE)
    student.requires_grad_()
    size = (600, 600)
    valid = torch.ones(crops, *size, dtype=torch.bool, device=DEVICE)
    labeler = DEPL().to(DEVICE)
    target_pass = TargetPass(apis.load_config('rpcc').rpcc.target_passes[0].losses)
    for step in range(clock.steps):
        if version.fast:
            label, weight, _ = labeler(
                F.interpolate(teacher, size, mode='bilinear'), valid, Progress(step, clock.steps)
            )
            batch = Batch(valid[:, None], label, weight, valid)
            loss = torch.stack(target_pass.score(HeadLogits('decode', student, 1.0), batch)).sum()
        else:
            theirs, own = (F.interpolate(z, size, mode='bilinear') for z in (teacher, student))
            weight = equations.weight_map(theirs, threshold=-5, beta=0.8)
            loss = equations.total_loss(0, own, theirs.argmax(dim=1), weight)
        torch.autograd.grad(loss, student)
        clock.tick()


def _pipeline() -> list:
    return apis.load_config('street-train-600x600').train_pipeline
