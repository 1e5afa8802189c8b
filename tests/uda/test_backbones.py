"""RPCC on other backbones and heads, each by one override of a shipped config."""

from mmseg_rpcc import UsageError, apis
from mmseg_rpcc.compat import swaps_channels
from mmseg_rpcc.engine import BFloat16OptimWrapper
from mmseg_rpcc.engine.layout import use_channels_last

import pytest
import torch
from mmseg.registry import MODELS

from tests.helpers import PAPER, make_batch, sgd, snapshot, tiny_three_branch

CAMVID = 'rpcc_refinenet-lw-r18_camvid-day-to-dusk'
HEADS = {
    'DepthwiseSeparableASPPHead': dict(c1_in_channels='auto', c1_channels=8, dilations=(1, 2)),
    'UPerHead': dict(pool_scales=(1, 2)),
    'SegformerHead': {},
    'DAFormerHead': {},
}


def assert_trains(options):
    options = {f'model.segmentor.{key}': value for key, value in options.items()}
    cfg = apis.load_config(CAMVID, {**options, 'model.segmentor.data_preprocessor.size': (64, 64)})
    model = MODELS.build(cfg.model)
    use_channels_last(model)
    before = snapshot(model.student.backbone)
    optimizer = sgd(model, lr=1e-2, wrapper=BFloat16OptimWrapper)
    log = model.train().train_step(make_batch(size=(64, 64)), optimizer)
    assert log['loss'].isfinite()
    assert min(log['target.decode.loss_depl'], log['target.decode.loss_rcc']) > 0
    key, first = next((k, v) for k, v in model.student.backbone.named_parameters() if v.dim() == 4)
    assert not torch.equal(first, before[key])


@pytest.mark.parametrize(
    'name',
    ['resnet50', 'resnet18-v1c', 'mit-b0', 'swin-t', 'hrnet18', 'mobilenetv3-large', 'vit-b16'],
)
def test_rpcc_trains_on_a_preset(name):
    assert_trains(dict(backbone=name))


@pytest.mark.parametrize('name', ['timm/convnext_atto', 'timm/vit_small_patch14_dinov2'])
def test_rpcc_trains_on_timms_models(name, monkeypatch):
    timm = pytest.importorskip('timm')
    create = timm.create_model
    monkeypatch.setattr(timm, 'create_model', lambda **kw: create(**{**kw, 'pretrained': False}))
    assert_trains(dict(backbone=name))


@pytest.mark.parametrize('head', HEADS)
def test_rpcc_trains_under_another_head_with_no_channel_list(head):
    common = dict(in_channels='auto', channels=8, num_classes=11)
    auxiliary = dict(common, type='FCNHead', in_index=2)
    config = dict(common, _delete_=True, type=head, **HEADS[head])
    assert_trains(dict(backbone='mit-b0', decode_head=config, auxiliary_head=auxiliary))


def test_a_preset_brings_the_preprocessing_of_its_weights():
    cfg = apis.load_config(PAPER, {'model.segmentor.backbone': 'resnet18'})
    preprocessor = MODELS.build(cfg.model.segmentor).data_preprocessor
    assert (swaps_channels(preprocessor), preprocessor.size) == (True, (600, 600))
    assert preprocessor.std.flatten().tolist() == pytest.approx([58.395, 57.12, 57.375])


def test_hrda_and_three_branches_take_a_preset_too():
    hrda = apis.load_config('hrda_mit-b5', {'model.backbone': 'resnet18'}).model
    assert MODELS.build(hrda).attention_head.in_channels == [64, 128, 256, 512]
    config = tiny_three_branch(backbone='mit-b0')
    config.decode_head.in_channels = 'auto'
    branch = MODELS.build(config).branches['interaction']
    assert (branch.decode_head.in_channels, len(branch.backbone.fusions)) == ([32, 64, 160, 256], 4)


@pytest.mark.parametrize(
    ('options', 'message'),
    [
        ({'model.backbone': 'resnet19'}, 'resnet18, resnet34'),
        ({'model.decode_head.in_index': [2, 7]}, 'has 4 stages'),
    ],
)
def test_a_wrong_name_or_stage_is_refused(options, message):
    with pytest.raises(UsageError, match=message):
        MODELS.build(apis.load_config('refinenet-lw_tiny', options).model)
