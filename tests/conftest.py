import gc
import os
from pathlib import Path

from mmseg_rpcc.apis import load_config, train
from mmseg_rpcc.datasets.street_scenes import write_street_scenes
from mmseg_rpcc.datasets.thermal_scenes import write_thermal_scenes
from mmseg_rpcc.engine.fast_layers import choice, pointwise, recompute, refinenet

import pytest
from mmengine.registry import init_default_scope

from tests.datasets.trees import write_all
from tests.helpers import DAY, SOURCE, tiny_config, write_stock_config


@pytest.fixture(autouse=True, scope='session')
def _mmseg_scope():
    init_default_scope('mmseg')


@pytest.fixture(autouse=True, scope='session')
def _quick_runners():
    """mmengine formats each config several times, and collects garbage for each dataset."""
    gc.freeze()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            'mmengine.config.config.FormatCode', lambda text, **_: (text, False), raising=False
        )
        patch.setattr('yapf.yapflib.yapf_api.FormatCode', lambda text, **_: (text, False))
        yield


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv('XDG_CACHE_HOME', str(tmp_path_factory.getbasetemp() / 'cache'))


@pytest.fixture(scope='session')
def scenes(tmp_path_factory):
    root = tmp_path_factory.mktemp('scenes')
    for split, count in dict(source=6, target=5, test=3).items():
        write_street_scenes(root, split, count, seed=0, labelled=split != 'target')
    for split, count in dict(day=6, night=5).items():
        write_thermal_scenes(root, split, count, seed=0)
    return root


@pytest.fixture(scope='session')
def source_checkpoint(scenes, tmp_path_factory):
    """A checkpoint with all that mmengine saves, at a later iteration than the tests' runs."""
    folder = tmp_path_factory.mktemp('source')
    train(tiny_config(SOURCE, scenes, folder, {'train_cfg.max_iters': 30}))
    return str(folder / 'iter_30.pth')


@pytest.fixture(scope='session')
def day_checkpoint(scenes, tmp_path_factory):
    folder = tmp_path_factory.mktemp('day')
    train(tiny_config(DAY, scenes, folder, {'train_cfg.max_iters': 20}))
    return str(folder / 'iter_20.pth')


@pytest.fixture(scope='session')
def stock(scenes, tmp_path_factory):
    """The config and the checkpoint of a model with none of our parts."""
    folder = tmp_path_factory.mktemp('stock')
    write_stock_config(folder / 'source.py', scenes)
    train(load_config(folder / 'source.py', dict(log_level='ERROR'), folder / 'run'))
    return folder / 'source.py', folder / 'run' / 'iter_40.pth'


@pytest.fixture(scope='session')
def _miniatures(tmp_path_factory):
    root = tmp_path_factory.mktemp('data') / "it's {{a}} \\1 folder"
    write_all(root)
    return root


@pytest.fixture
def downloads(_miniatures, monkeypatch):
    """A miniature of every dataset, where the shipped configs look."""
    monkeypatch.setenv('RPCC_DATA', str(_miniatures))
    return _miniatures


def _folder_from(variable, below=''):
    folder = Path(os.getenv(variable, 'data'), below)
    if not folder.exists():
        pytest.skip(f'${variable} does not hold {below}')
    return folder


@pytest.fixture
def real_camvid():
    return _folder_from('RPCC_DATA', 'CamVid')


@pytest.fixture
def real_mfnet():
    return _folder_from('RPCC_DATA', 'ir_seg_dataset')


@pytest.fixture
def real_lists():
    """File names, as the datasets' users have them."""
    return _folder_from('RPCC_DATA', 'lists')


@pytest.fixture
def reference():
    """The folder of outputs that the authors' own networks gave."""
    return _folder_from('RPCC_REFERENCE', 'refinenet_lw101.npz').parent


@pytest.fixture
def everything_is_large(monkeypatch):
    """Send small tensors down the paths that are meant for large ones."""
    monkeypatch.setattr(choice, '_FEWEST_VALUES', 1)
    monkeypatch.setattr(recompute, '_FEWEST_VALUES', 1)
    monkeypatch.setattr(pointwise, '_FEWEST_WEIGHTS', 1)
    monkeypatch.setattr(refinenet, '_FEWEST_PIXELS', 1)
