"""MFNet, MSRS and KP."""

from pathlib import Path

from mmseg_rpcc import UsageError
from mmseg_rpcc.datasets import KPDataset, MFNetDataset, MSRSDataset

import numpy as np
import pytest
from PIL import Image

from tests.datasets import trees
from tests.datasets.trees import PIXELS

PIPELINE = [dict(type='LoadColourThermal'), dict(type='LoadAnnotations')]


def names(dataset):
    return [Path(dataset.get_data_info(n)['seg_map_path']).stem for n in range(len(dataset))]


def test_mf1_and_mf2_have_the_papers_counts(tmp_path):
    trees.write_mfnet(tmp_path, dict(train=(410, 374), val=(205, 187), test=(205, 188)))
    counts = dict(
        train_day=410, val_day=205, test_night=188, day=820, night=749, train=784, all=1569
    )
    assert {split: len(MFNetDataset(tmp_path, split)) for split in counts} == counts
    assert all(name.endswith('N') for name in names(MFNetDataset(tmp_path, 'night')))


def test_real_mfnet_frames_load_with_thermal(real_mfnet):
    splits = [MFNetDataset(real_mfnet, s, pipeline=PIPELINE) for s in ('train_day', 'test_night')]
    assert names(splits[1]) == (real_mfnet / 'test_night.txt').read_text().split()
    sample = splits[0][0]
    assert np.array_equal(sample['img'][..., [2, 1, 0, 3]], Image.open(sample['img_path']))
    assert sample['gt_seg_map'].shape == (480, 640)


@pytest.mark.parametrize(
    'text',
    [
        '\ufeff00001D\r\n\r\n00002N \r\n',
        '00001D.png\n00002N.PNG',
        '00001D\r00002N\r00001D\r00001D_flip',
    ],
)
def test_a_list_as_people_save_it(text, tmp_path):
    trees.write_mfnet(tmp_path, dict(val=(1, 1)))
    (tmp_path / 'val.txt').write_bytes(text.encode())
    assert names(MFNetDataset(tmp_path, 'val', pipeline=PIPELINE)) == ['00001D', '00002N']


@pytest.mark.parametrize(
    ('split', 'text', 'message'),
    [
        ('mf1', b'', 'train_day, train_night'),
        ('train', b'', 'train.txt is missing. MFNetDataset expects'),
        ('val_night', b'00001D', 'no frame of the split val_night'),
        ('val', b' \r\n', 'val.txt: the list is empty'),
        ('val', b'00009N', 'images/00009N.png: No such file'),
        ('val_day', b'00001D,00002N', "val.txt: '00001D,00002N' is not the name"),
        ('val', '00001D'.encode('utf-16'), 'val.txt: the list is not UTF-8'),
    ],
)
def test_a_wrong_split_or_list_is_named(split, text, message, tmp_path):
    trees.write_mfnet(tmp_path, dict(val=(1, 1)))
    (tmp_path / 'val.txt').write_bytes(text)
    with pytest.raises(UsageError, match=message):
        MFNetDataset(tmp_path, split, pipeline=PIPELINE)


def test_msrs(tmp_path):
    files = dict(vi=PIXELS[..., :3], ir=PIXELS[..., 3], Segmentation_labels=trees.label_of(0, 8))
    for part, name in (('train', '00001D'), ('train', '00002N'), ('test', '00003N')):
        for kind, pixels in files.items():
            trees.write(tmp_path / part / kind / f'{name}.png', pixels)
    assert names(MSRSDataset(tmp_path, 'night')) == ['00002N', '00003N']
    (sample,) = MSRSDataset(tmp_path, 'train_day', pipeline=PIPELINE)
    assert np.array_equal(sample['img'], PIXELS)
    (tmp_path / 'test' / 'ir' / '00003N.png').unlink()
    with pytest.raises(UsageError, match=r'ir/00003N\.png: No such file'):
        MSRSDataset(tmp_path, 'test', pipeline=PIPELINE)


def test_both_kp_layouts_hold_the_same_frames(real_lists, tmp_path):
    crm, msuda = tmp_path / 'crm', tmp_path / 'msuda'
    lists = {path.stem: path.read_text().split() for path in (real_lists / 'kp_crm').iterdir()}
    trees.write_kp_crm(crm, {part: lists[part] for part in ('train', 'val', 'test')})
    folders = {
        split: (real_lists / 'kp_msuda' / f'{split}_rgb.txt').read_text().split()
        for split in ('val_day', 'val_night')
    }
    trees.write_kp_msuda(msuda, folders)
    for split, count in dict(day=503, night=447).items():
        first, second = (names(KPDataset(root, split, pipeline=PIPELINE)) for root in (crm, msuda))
        assert first == second
        assert len(first) == count == len(KPDataset(msuda, f'val_{split}'))
    for split, expected in lists.items():
        assert [f'{name}.png' for name in names(KPDataset(crm, split))] == sorted(expected)


def test_kp_has_three_channel_thermal_and_void_19(tmp_path):
    trees.write_kp_msuda(tmp_path, dict(val_night=['set03_V000_visible_I00050.png']))
    (sample,) = KPDataset(tmp_path, 'night', pipeline=PIPELINE)
    assert np.array_equal(sample['img'], PIXELS)
    assert np.unique(sample['gt_seg_map']).tolist() == [0, 11, 13, 18, 255]
    with pytest.raises(UsageError, match='whose splits are day and night'):
        KPDataset(tmp_path, 'train')
