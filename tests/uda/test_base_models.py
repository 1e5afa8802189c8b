"""The wrapper around every model in mmseg's ``configs/_base_/models``, as the docs list them."""

import re
from importlib.util import find_spec

from mmseg_rpcc import UsageError
from mmseg_rpcc.engine.layout import use_channels_last

import pytest
import torch
from mmengine.config import Config
from mmengine.model import revert_sync_batchnorm

from tests.helpers import MMSEG_FILES, REPOSITORY, build_uda, make_batch, sgd

MODELS = sorted(path.stem for path in (MMSEG_FILES / 'configs/_base_/models').glob('*.py'))
REFUSED = {
    'san_vit-b16': 'MultimodalEncoderDecoder cannot be self-trained',
    'vpd_sd': 'DepthEstimator cannot be self-trained',
}
# Each trains with the package, and says what it lacks without it.
NEEDS = {
    'psanet_r50-d8': ('mmcv._ext', 'needs a compiled mmcv'),
    'fpn_poolformer_s12': ('mmpretrain', 'mmpretrain'),
    'upernet_convnext': ('mmpretrain', 'mmpretrain'),
}
SIZE = 64


def step(name):
    segmentor = Config.fromfile(
        MMSEG_FILES / f'configs/_base_/models/{name}.py', import_custom_modules=False
    ).model
    size = 400 if 'lraspp' in name else SIZE  # Its pooling window is that large.
    segmentor.data_preprocessor.update(size=(size, size), size_divisor=None)
    if 'img_size' in segmentor.get('backbone', {}):
        segmentor.backbone.img_size = (size, size)
    if name == 'upernet_mae':
        # The base leaves these to the configs that inherit from it.
        segmentor.decode_head.in_channels, segmentor.auxiliary_head.in_channels = [768] * 4, 768
    model = revert_sync_batchnorm(build_uda(segmentor, batch_norm='both'))
    use_channels_last(model)
    return model.train().train_step(make_batch(size=(size, size), classes=2), sgd(model, lr=1e-4))


@pytest.mark.slow
@pytest.mark.parametrize('name', MODELS)
def test_each_trains_or_is_refused_with_the_reason(name):
    package, lack = NEEDS.get(name, ('torch', ''))
    if name in REFUSED:
        with pytest.raises(UsageError, match=REFUSED[name]):
            step(name)
    elif find_spec(package) is None:
        with pytest.raises((RuntimeError, ImportError, KeyError), match=lack):
            step(name)
    else:
        log = step(name)
        assert all(torch.as_tensor(value).isfinite() for value in log.values())
        assert any(key.endswith('loss_depl') and value > 0 for key, value in log.items())


def test_the_docs_list_each_under_its_outcome():
    page = (REPOSITORY / 'docs' / 'backbones.md').read_text().partition("## mmseg's models")[2]
    rows = [
        set(re.findall(r'`([\w-]+)`', row)) for row in page.splitlines() if row.startswith('| ')
    ]
    trains, *others = rows[1:]
    assert set().union(*others) == {*REFUSED, *NEEDS}
    assert set(MODELS) - trains <= {*REFUSED, *NEEDS}
