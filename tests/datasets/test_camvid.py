from pathlib import Path

from mmseg_rpcc import UsageError
from mmseg_rpcc.apis import load_config
from mmseg_rpcc.datasets import CamVidDataset

import numpy as np
import pytest
from mmseg.registry import DATASETS
from PIL import Image

LOAD = [dict(type='LoadImageFromFile'), dict(type='LoadAnnotations')]


@pytest.fixture
def root(tmp_path):
    for folder in ('train', 'trainannot'):
        (tmp_path / folder).mkdir()
    for name in ('0001TP_1.png', '0006R0_f1.jpg', '0016E5_1.png'):
        Image.new('RGB', (6, 2)).save(tmp_path / 'train' / name)
        label = Image.fromarray(np.arange(12, dtype=np.uint8).reshape(2, 6))
        label.save(tmp_path / 'trainannot' / f'{Path(name).stem}.png')
    return tmp_path


def test_reads_png_and_jpeg_and_ignores_void(root):
    labels = [item['gt_seg_map'].ravel().tolist() for item in CamVidDataset(root, pipeline=LOAD)]
    assert labels == [[*range(11), 255]] * 3


def test_a_subset_of_classes_still_ignores_void(root):
    dataset = CamVidDataset(root, metainfo=dict(classes=('road', 'sky')), pipeline=LOAD)
    assert dataset[0]['gt_seg_map'].ravel().tolist() == [1, 255, 255, 0] + [255] * 8


def test_sequences(root):
    assert len(CamVidDataset(root, sequences='0001TP')) == 1
    assert len(CamVidDataset(root, sequences=['0006R0', '0016E5'])) == 2
    with pytest.raises(UsageError, match='no image named Seq05VD'):
        CamVidDataset(root, sequences=['0001TP', 'Seq05VD'])


def test_a_missing_dataset_says_where_it_is_looked_for(tmp_path):
    with pytest.raises(UsageError, match='RPCC_DATA'):
        CamVidDataset(tmp_path)


@pytest.mark.parametrize(('shift', 'counts'), [('dusk', [305, 62, 62]), ('fog', [305, 100, 61])])
def test_the_real_splits_have_their_sizes_and_share_no_frame(real_camvid, shift, counts):
    cfg = load_config(f'rpcc_refinenet-lw-r18_camvid-day-to-{shift}')
    splits = []
    for loader in (cfg.train_dataloader, cfg.target_dataloader, cfg.test_dataloader):
        dataset = DATASETS.build(loader.dataset)
        splits.append({dataset.get_data_info(i)['img_path'] for i in range(len(dataset))})
    assert [len(split) for split in splits] == counts
    assert len(set.union(*splits)) == sum(counts)
