import os
from pathlib import Path

from mmseg_rpcc.apis import train
from mmseg_rpcc.datasets.street_scenes import write_street_scenes

import pytest
from mmengine.registry import init_default_scope

from tests.helpers import SOURCE, tiny_config


@pytest.fixture(autouse=True)
def _mmseg_scope():
    init_default_scope('mmseg')


@pytest.fixture(scope='session')
def scenes(tmp_path_factory):
    root = tmp_path_factory.mktemp('scenes')
    for split, count in dict(source=6, target=5, test=3).items():
        write_street_scenes(root, split, count, seed=0, labelled=split != 'target')
    return root


@pytest.fixture(scope='session')
def source_checkpoint(scenes, tmp_path_factory):
    """A checkpoint with all that mmengine saves, at a later iteration than the tests' runs."""
    folder = tmp_path_factory.mktemp('source')
    train(tiny_config(SOURCE, scenes, folder, {'train_cfg.max_iters': 30}))
    return str(folder / 'iter_30.pth')


def _folder_from(variable, below=''):
    folder = Path(os.getenv(variable, 'data'), below)
    if not folder.exists():
        pytest.skip(f'${variable} does not hold {below}')
    return folder


@pytest.fixture
def real_camvid():
    return _folder_from('RPCC_DATA', 'CamVid')


@pytest.fixture
def reference():
    """The folder of outputs that the authors' own networks gave."""
    return _folder_from('RPCC_REFERENCE', 'refinenet_lw101.npz').parent
