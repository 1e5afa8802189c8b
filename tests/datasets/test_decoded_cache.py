import shutil

from mmseg_rpcc import UsageError
from mmseg_rpcc.datasets.transforms.checked_loading import CheckedLoadImage

import numpy as np
import pytest
from mmseg.registry import DATASETS
from PIL import Image

PIPELINE = [dict(type='LoadImageFromFile'), dict(type='LoadAnnotations')]


def first(root, **options):
    config = dict(type='StreetScenesDataset', data_root=str(root), split='test', pipeline=PIPELINE)
    return DATASETS.build(dict(config, **options))[0]


def test_a_second_read_decodes_nothing_and_gives_the_same(scenes, tmp_path, monkeypatch):
    expected = first(scenes)
    first(scenes, decoded_cache=str(tmp_path))
    monkeypatch.delattr(CheckedLoadImage, '_load')
    for _ in range(2):
        cached = first(scenes, decoded_cache=str(tmp_path))
        np.testing.assert_equal(cached, expected)
        cached['img'][:] = 0


def test_other_files_or_classes_are_never_served_stale(scenes, tmp_path):
    shutil.copytree(scenes / 'test', tmp_path / 'test')
    cache = dict(decoded_cache=str(tmp_path / 'cache'))
    before = first(tmp_path, **cache)
    classes = dict(as_classes=['road', 'sky'])
    np.testing.assert_equal(first(tmp_path, **cache, **classes), first(tmp_path, **classes))
    Image.fromarray(255 - before['img']).save(before['img_path'])
    np.testing.assert_equal(first(tmp_path, **cache), first(tmp_path))
    for path in (tmp_path / 'cache').iterdir():
        path.write_bytes(path.read_bytes()[:200])
    np.testing.assert_equal(first(tmp_path, **cache), first(tmp_path))
    (tmp_path / 'test' / 'images' / 'test_0000.png').write_text('damaged')
    with pytest.raises(UsageError, match='truncated'):
        first(tmp_path, **cache)
