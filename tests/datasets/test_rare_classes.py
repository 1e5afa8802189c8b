from mmseg_rpcc import UsageError
from mmseg_rpcc.datasets import RareClassDataset, class_counts

import numpy as np
import pytest

from tests.datasets import trees

LOAD = [dict(type='LoadImageFromFile'), dict(type='LoadAnnotations')]


def write(root, name, squares):
    """A 64x64 frame of class 0, with a square of this side for each other class."""
    label = np.zeros((64, 64), np.uint8)
    for offset, (value, side) in zip((0, 32), squares.items()):
        label[offset : offset + side, :side] = value
    trees.write(root / 'images' / f'{name}.png', np.dstack([label] * 3))
    trees.write(root / 'labels' / f'{name}.png', label)


def sampled(root, steps=(), kind='ImageFolderDataset', **options):
    dataset = dict(
        type=kind,
        data_root=str(root),
        img_suffix='.png',
        data_prefix=dict(img_path='images', seg_map_path='labels'),
        metainfo=dict(classes=list('abcde')),
        pipeline=[*LOAD, *steps, dict(type='PackSegInputs')],
    )
    np.random.seed(0)
    return RareClassDataset(dataset, **options)


@pytest.mark.parametrize('kind', ['ImageFolderDataset', 'BaseSegDataset'])
def test_a_class_is_drawn_by_the_formula_and_then_an_image_with_enough_of_it(kind, tmp_path):
    for name, squares in dict(p={1: 20, 255: 30}, q={2: 12, 1: 5}, r={2: 10, 3: 3}, s={}).items():
        write(tmp_path, name, squares)
    dataset = sampled(tmp_path, kind=kind, min_pixels=100)
    shares = np.array([4 * 4096 - 900 - 425 - 244 - 9, 425, 244]) / (4 * 4096 - 900)
    odds = np.exp((1 - shares) / 0.01)
    # Class 3 has no image with enough pixels, and class 4 none at all.
    np.testing.assert_allclose(dataset.probabilities, [*odds / odds.sum(), 0, 0])
    drawn = [dataset[0]['data_samples'].img_path[-5] for _ in range(200)]
    assert set(drawn) == {'p', 'q'}
    assert drawn.count('q') / 200 == pytest.approx(odds[2] / odds.sum(), abs=0.08)


@pytest.mark.parametrize(('ratio', 'crops'), [(0, 1), (100, 10)])
def test_up_to_ten_crops_are_tried_on_one_loaded_image(ratio, crops, tmp_path):
    write(tmp_path, 'p', {1: 20})
    dataset, steps = (
        sampled(tmp_path, [dict(type='RandomCrop', crop_size=24)], crop_ratio=ratio),
        [],
    )
    for name in ('load', 'crop'):
        getattr(dataset, name).transforms.insert(0, lambda x, name=name: steps.append(name) or x)
    dataset[0]
    assert steps == ['load'] + ['crop'] * crops


def test_crops_show_the_class_even_on_small_images(tmp_path):
    write(tmp_path, 'p', {1: 20})
    dataset = sampled(tmp_path, [dict(type='RandomCrop', crop_size=24)])
    assert dataset.crop_pixels == pytest.approx(0.5 * 3000 * 64 * 64 / (1280 * 760))
    shown = [(dataset[0]['data_samples'].gt_sem_seg.data == 1).sum() >= 7 for _ in range(50)]
    assert np.mean(shown) > 0.8  # One crop would, about one time in five.
    with pytest.raises(UsageError, match='lower min_pixels'):
        sampled(tmp_path, min_pixels=5000)


def test_counts_are_cached_outside_the_data_until_a_label_changes(tmp_path, monkeypatch):
    write(tmp_path, 'p', {1: 20})
    first, files = sampled(tmp_path).probabilities, sorted(tmp_path.rglob('*'))
    with monkeypatch.context() as patch:
        patch.delattr(class_counts.FileReader, '__iter__')
        assert np.array_equal(sampled(tmp_path).probabilities, first)
    assert len(files) == 4
    write(tmp_path, 'p', {2: 21})
    assert sampled(tmp_path).probabilities.argmax() == 2
