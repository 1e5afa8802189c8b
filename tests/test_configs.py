"""Every shipped config, and a user's config built on one or on mmseg's."""

import re
from pathlib import Path

from mmseg_rpcc import UsageError, apis, find_config
from mmseg_rpcc.shipped_configs import CONFIG_ROOT

import numpy as np
import pytest
from mmengine.runner import Runner
from PIL import Image

from tests.datasets import trees
from tests.helpers import MMSEG_FILES, REPOSITORY, RPCC

CAMVID_CONFIGS = sorted(path.stem for path in CONFIG_ROOT.glob('*/*camvid*.py'))
NIGHT_CONFIGS = sorted(path.stem for path in CONFIG_ROOT.glob('night_tta/*.py'))


@pytest.fixture(scope='module')
def miniature_data(tmp_path_factory):
    root = tmp_path_factory.mktemp('data') / "it's {{a}} \\1 folder"
    generator = np.random.default_rng(0)
    drives = dict(train={'0006R0': 2, '0016E5': 2, '0001TP': 2}, test={'Seq05VD': 161, '0001TP': 2})
    for split, counts in drives.items():
        for folder, top, shape in ((split, 256, (9, 12, 3)), (f'{split}annot', 12, (9, 12))):
            (root / 'CamVid' / folder).mkdir(parents=True)
            for name in (f'{drive}_{n}.png' for drive in counts for n in range(counts[drive])):
                pixels = generator.integers(top, size=shape, dtype=np.uint8)
                Image.fromarray(pixels).save(root / 'CamVid' / folder / name)
    (root / 'real_fog').symlink_to(root / 'CamVid' / 'train')
    trees.write_mfnet(root / 'ir_seg_dataset', dict(train=(2, 0), val=(1, 0), test=(0, 2)))
    kp = {f'val_{time}': ['set00_V000_visible_I00050.png'] for time in ('day', 'night')}
    trees.write_kp_msuda(root / 'KPdataset', kp)
    return root


@pytest.mark.parametrize('name', CAMVID_CONFIGS)
def test_each_camvid_config_trains_or_tests(name, miniature_data, tmp_path, monkeypatch):
    monkeypatch.setenv('RPCC_DATA', str(miniature_data))
    cfg = apis.load_config(name, dict(load_from=None, log_level='WARNING'), tmp_path)
    segmentor = cfg.model.get('segmentor', cfg.model)
    segmentor.backbone.update(init_cfg=None, stem_channels=4, base_channels=4)
    segmentor.decode_head.update(in_channels=[4, 8, 16, 32], channels=4)
    cfg.val_dataloader.dataset.indices = cfg.test_dataloader.dataset.indices = 2
    if cfg.train_dataloader is None:
        cfg.custom_hooks[0].batches = 2
        miou = Runner.from_cfg(cfg).test()['mIoU']
    else:
        cfg.train_cfg.max_iters = 2
        miou = apis.train(cfg).message_hub.get_scalar('val/mIoU').current()
    assert 0 <= miou <= 100


@pytest.mark.parametrize('name', NIGHT_CONFIGS)
def test_each_night_config_adapts_its_source_model(name, miniature_data, tmp_path, monkeypatch):
    monkeypatch.setenv('RPCC_DATA', str(miniature_data))
    source = name.replace('night-tta', 'source-only').replace('-night', '-day')
    day, night = (
        apis.load_config(each, dict(log_level='WARNING'), tmp_path) for each in (source, name)
    )
    for cfg in (day, night):
        cfg.model.backbone.update(depth=18, init_cfg=None, stem_channels=4, base_channels=4)
        cfg.model.decode_head.update(in_channels=32 if 'feanet' in name else [4, 8, 16, 32])
        cfg.train_dataloader.update(batch_size=1, num_workers=0)
        cfg.test_dataloader.num_workers = 0
    day.train_cfg.max_iters = 1
    assert 'day' in apis.train(day).train_dataloader.dataset.split
    assert 'night' in night.test_dataloader.dataset.split
    assert 0 <= apis.test(night, tmp_path / 'iter_1.pth')['mIoU.thermal.subset'] <= 100


def test_names_are_unique_and_resolve_in_every_spelling():
    paths = list(CONFIG_ROOT.rglob('*.py'))
    assert [find_config(path.stem) for path in paths] == [str(path) for path in paths]
    spellings = [RPCC, f'{RPCC}.py', f'demo/{RPCC}', Path('demo', f'{RPCC}.py'), find_config(RPCC)]
    assert len({find_config(each) for each in spellings}) == 1


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(UsageError, match='\n  rpcc_refinenet-lw-r18_camvid-day-to-dusk'):
        find_config('rpcc_refinenet-r18_camvid-to-dusk')


def test_the_documented_lines_adapt_a_stock_mmseg_model(scenes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stock = 'deeplabv3plus/deeplabv3plus_r18-d8_4xb2-80k_cityscapes-512x1024.py'
    Path('source.py').write_text(f"""
_base_ = {str(MMSEG_FILES / 'configs' / stock)!r}
model = dict(pretrained=None, data_preprocessor=dict(size=(64, 64)))
train_pipeline = _base_.train_pipeline
train_pipeline[2].update(scale=(128, 96))
train_pipeline[3].update(crop_size=(64, 64))
train_dataloader = dict(dataset=dict(
    data_root={str(scenes)!r}, img_suffix='.png', seg_map_suffix='.png', pipeline=train_pipeline,
    data_prefix=dict(img_path='source/images', seg_map_path='source/labels'),
))
train_cfg = dict(max_iters=1)
val_cfg = val_dataloader = val_evaluator = None
""")
    apis.train(apis.load_config('source.py'))
    Path('source.pth').symlink_to('work_dirs/source/iter_1.pth')
    Path('foggy').symlink_to(scenes / 'target' / 'images')
    manual = (REPOSITORY / 'docs' / 'configs.md').read_text()
    Path('rpcc.py').write_text(re.search(r'```python\n(.*?)```', manual, re.DOTALL)[1])
    log = apis.train(apis.load_config('rpcc.py', {'train_cfg.max_iters': 2})).message_hub
    assert log.get_scalar('train/kept_share').min() > 0
    assert log.get_scalar('train/target.aux.loss_rcc').current() > 0
