"""Small models, batches and configs."""

import copy
import runpy
import subprocess
import sys
from pathlib import Path

from mmseg_rpcc.apis import load_config
from mmseg_rpcc.datasets import UNLABELLED
from mmseg_rpcc.engine.fast_layers import use_fast_layers

import mmseg
import numpy as np
import pytest
import torch
from mmengine.config import ConfigDict
from mmengine.optim import OptimWrapper
from mmengine.structures import PixelData
from mmseg.registry import MODELS
from mmseg.structures import SegDataSample

REPOSITORY = Path(__file__).resolve().parents[1]
MMSEG_FILES = Path(mmseg.__file__).parent / '.mim'
SOURCE = 'source-only_refinenet-lw-tiny_streets'
RPCC = 'rpcc_refinenet-lw-tiny_streets-to-fog'
PAPER = 'rpcc_refinenet-lw-r101_60k_cityscapes-to-foggyzurich-600x600'
DAY = 'source-only_three-branch-tiny_streets'
NIGHT = 'night-tta_three-branch-tiny_streets-to-night'
RPCC_LOSSES = [dict(type='DEPLLoss'), dict(type='RCCLoss', loss_weight=0.05)]
CLASSES = 4
GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason='GPU')
DEVICES = pytest.mark.parametrize('device', ['cpu', pytest.param('cuda', marks=GPU)])


def tiny_config(name, scenes, work_dir, options=None):
    defaults = {'train_cfg.max_iters': 4, 'load_from': None, 'log_level': 'WARNING'}
    cfg = load_config(name, {**defaults, **(options or {})}, work_dir)
    for loader in (cfg.train_dataloader, cfg.get('target_dataloader'), cfg.test_dataloader):
        if loader is not None:
            loader.dataset.data_root = str(scenes)
    return cfg


def shrunk_config(name, work_dir):
    """A shipped config with a narrow network, small crops and one step."""
    cfg = load_config(name, dict(load_from=None, log_level='ERROR'), work_dir)
    segmentor = cfg.model.get('segmentor', cfg.model)
    narrow = dict(depth=18, stem_channels=4, base_channels=4)
    if segmentor.backbone.type == 'MiT':
        narrow = dict(embed_dims=4, num_layers=[1] * 4, sr_ratios=[1] * 4)
    segmentor.backbone.update(narrow, init_cfg=None)
    if 'FeatureDistance' in str(cfg.model):
        torch.save(MODELS.build(segmentor.backbone).state_dict(), work_dir / 'imagenet.pth')
        segmentor.backbone.init_cfg = dict(type='Pretrained', checkpoint=f'{work_dir}/imagenet.pth')
    segmentor.decode_head.channels = 4
    if segmentor.type == 'HRDA':
        # On a single pixel, the bfloat16 gradient of a strided convolution is garbage.
        segmentor.update(detail_size=(32, 32), attention_channels=4)
    if 'size' in segmentor.data_preprocessor:
        segmentor.data_preprocessor.size = (64, 64)
    if 'threshold' in (cfg.model.get('pseudo_labeler') or {}):
        # An untrained teacher passes no fixed threshold.
        cfg.model.patience = None
    if cfg.get('train_cfg'):
        cfg.train_cfg.max_iters = 1
    for key, loader in cfg.items():
        if key.endswith('_dataloader') and loader is not None:
            loader.update(num_workers=0, batch_size=min(loader.batch_size, 2))
            _shrink_sizes(loader.dataset)
    return cfg


def _shrink_sizes(config):
    if isinstance(config, dict):
        sizes = dict(
            scale=(96, 72), crop_size=(64, 64), indices=2, top=1, bottom=2, left=1, right=1
        )
        config.update({key: size for key, size in sizes.items() if config.get(key)})
    for part in config.values() if isinstance(config, dict) else config:
        if isinstance(part, (dict, list)):
            _shrink_sizes(part)


def write_stock_config(path, scenes):
    """A user's config: mmseg's DeepLabV3+, narrowed, on the synthetic scenes."""
    stock = (
        MMSEG_FILES / 'configs/deeplabv3plus/deeplabv3plus_r18-d8_4xb2-80k_cityscapes-512x1024.py'
    )
    path.write_text(f"""
_base_ = {str(stock)!r}
model = dict(
    pretrained=None,
    data_preprocessor=dict(size=(64, 64)),
    backbone=dict(stem_channels=16, base_channels=16),
    decode_head=dict(in_channels=128, channels=16, c1_in_channels=16, num_classes=6),
    auxiliary_head=dict(in_channels=64, channels=8, num_classes=6),
)
train_pipeline, test_pipeline = _base_.train_pipeline, _base_.test_pipeline
train_pipeline[2].update(scale=(128, 96))
train_pipeline[3].update(crop_size=(64, 64))
test_pipeline[1].update(scale=(128, 96))
_scenes = dict(
    type='BaseSegDataset', data_root={str(scenes)!r}, img_suffix='.png',
    metainfo=dict(classes=['sky', 'building', 'road', 'pavement', 'tree', '$car^{{$']),
    data_prefix=dict(img_path='source/images', seg_map_path='source/labels'),
)
_workers = dict(num_workers=0, persistent_workers=False)
train_dataloader = dict(_workers, dataset=dict(_scenes, pipeline=train_pipeline))
test_dataloader = dict(_workers, dataset=dict(_scenes, pipeline=test_pipeline))
train_cfg = dict(max_iters=40)
optim_wrapper = dict(optimizer=dict(_delete_=True, type='AdamW', lr=0.01))
val_cfg = val_dataloader = val_evaluator = None
""")


def tiny_segmentor(auxiliary=False, dropout=0.0, **overrides):
    config = ConfigDict(
        type='EncoderDecoder',
        data_preprocessor=dict(
            type='SegDataPreProcessor', mean=[128.0] * 3, std=[64.0] * 3, size=(32, 32)
        ),
        backbone=dict(
            type='ResNet',
            depth=18,
            stem_channels=4,
            base_channels=4,
            num_stages=2,
            strides=(1, 2),
            dilations=(1, 1),
            out_indices=(0, 1),
        ),
        decode_head=dict(
            type='RefineNetLWHead',
            in_channels=[4, 8],
            channels=8,
            num_classes=CLASSES,
            stage_dropout=dropout,
            init_cfg=None,
            loss_decode=dict(type='CrossEntropyLoss', avg_non_ignore=True),
        ),
        test_cfg=dict(mode='whole'),
    )
    if auxiliary:
        config.auxiliary_head = dict(
            type='FCNHead',
            in_channels=4,
            in_index=0,
            channels=4,
            num_classes=CLASSES,
            dropout_ratio=0,
            loss_decode=dict(type='CrossEntropyLoss', loss_weight=0.4),
        )
    return ConfigDict({**config, **overrides})


def tiny_three_branch(**overrides):
    config = tiny_segmentor(type='ThreeBranchSegmentor', dropout=0.5)
    config.data_preprocessor.update(mean=[128.0] * 4, std=[64.0] * 4, bgr_to_rgb=True)
    return ConfigDict({**config, **overrides})


def build_lively(config):
    """A segmentor with no zero or default tensors, so that every part has an effect."""
    torch.manual_seed(0)
    model = MODELS.build(config)
    with torch.no_grad():
        for name, tensor in model.state_dict().items():
            if tensor.is_floating_point() and tensor.dim() == 1:
                tensor.add_(0.4 * torch.rand_like(tensor) - 0.2)
            elif 'conv_seg' in name:
                tensor.mul_(8)
    return model.eval()


def with_twin(model, change=use_fast_layers):
    twin = copy.deepcopy(model)
    change(twin)
    # A copy must run on its own tensors, and not on the original's.
    return model, copy.deepcopy(twin)


def frames(seed, count=2, size=(24, 32), channels=4):
    generator = torch.Generator().manual_seed(seed)
    return list(torch.randint(200, (count, channels, *size), generator=generator).byte())


def as_batch(images):
    sizes = [tuple(image.shape[1:]) for image in images]
    samples = [SegDataSample(metainfo=dict(ori_shape=size, img_shape=size)) for size in sizes]
    return dict(inputs=list(images), data_samples=samples)


def build_uda(segmentor=None, **options):
    torch.manual_seed(0)
    config = dict(
        type='EMATeacherUDA',
        segmentor=segmentor or tiny_segmentor(),
        pseudo_labeler=dict(type='DEPL'),
        target_passes=[dict(losses=RPCC_LOSSES)],
        batch_norm='frozen',  # So that an image's result does not depend on its batch.
    )
    return MODELS.build({**config, **options})


def make_batch(step=0, total=9, size=(32, 32), target_size=None, classes=CLASSES, items=range(2)):
    """What the loop hands to the wrapper. An item depends on the step and its own number only."""

    def stream(shape, labelled):
        images, samples = [], []
        for item in items:
            generator = torch.Generator().manual_seed(1000 * step + 2 * item + labelled)
            images.append(torch.randint(256, (3, *shape), generator=generator, dtype=torch.uint8))
            label = torch.randint(classes, (1, *shape), generator=generator)
            label = label if labelled else torch.full_like(label, UNLABELLED)
            samples.append(SegDataSample(gt_sem_seg=PixelData(data=label)))
        return dict(inputs=images, data_samples=samples)

    source, target = stream(size, True), stream(target_size or size, False)
    target['crop_size'] = size
    return dict(source=source, target=target, step=step, total_steps=total)


def sgd(model, lr=0.1, wrapper=OptimWrapper, **options):
    return wrapper(optimizer=torch.optim.SGD(model.student.parameters(), lr=lr), **options)


def snapshot(module):
    return {key: tensor.clone() for key, tensor in module.state_dict().items()}


def assert_same(first, second):
    torch.testing.assert_close(dict(first), dict(second), rtol=0, atol=0)


def reference_weights(reference, name):
    make_weights = runpy.run_path(str(reference / 'make_weights.py'))['make_weights']
    return make_weights(reference / f'{name}.json')


def assert_matches_reference(model, reference, name):
    data = np.load(reference / f'{name}.npz')
    for layout in (torch.contiguous_format, torch.channels_last):
        with torch.no_grad():
            model = model.to(memory_format=layout).eval()
            output = model(torch.from_numpy(data['input']), mode='tensor').numpy()
        assert np.linalg.norm(output - data['output']) / np.linalg.norm(data['output']) < 5e-5


def run_python(*arguments, python=sys.executable, **options):
    """Run a fresh interpreter, and return its output if it succeeds."""
    done = subprocess.run(
        [str(python), *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return done.stdout
