from mmseg_rpcc import UsageError
from mmseg_rpcc.engine.checkpoint_match import require_match

import pytest
import torch
from mmengine.config import Config
from mmengine.structures import PixelData
from mmseg.registry import MODELS

from tests import night_equations as equations
from tests.helpers import (
    CLASSES,
    MMSEG_FILES,
    as_batch,
    build_lively,
    frames,
    tiny_segmentor,
    tiny_three_branch,
)

BRANCHES = ('colour', 'thermal', 'interaction')


def training_losses(model, size=(32, 32)):
    batch = as_batch(frames(0, size=size))
    for sample in batch['data_samples']:
        sample.gt_sem_seg = PixelData(data=torch.randint(CLASSES, (1, *size)))
    return model.train()(**model.data_preprocessor(batch, True), mode='loss')


def test_each_branch_sees_its_own_cameras_and_the_output_is_their_eef():
    model = build_lively(tiny_three_branch())
    images = torch.randn(2, 4, 24, 32)
    logits = model.logits(images)
    expected = equations.eef([logits.branches[name].double() for name in BRANCHES])
    torch.testing.assert_close(model(images, mode='tensor'), expected.float())
    for channel, blind in ((0, 'thermal'), (2, 'thermal'), (3, 'colour')):
        other = model.logits(images.index_fill(1, torch.tensor(channel), 0)).branches
        assert [name for name in BRANCHES if other[name].equal(logits.branches[name])] == [blind]


@pytest.mark.parametrize('size', [(1, 1), (17, 45), (64, 33)])
def test_any_image_size_gives_a_class_map_for_the_ensemble_and_each_branch(size):
    model = build_lively(tiny_three_branch())
    batch = as_batch(frames(0, 1, size))
    logits = model.logits(model.data_preprocessor(batch)['inputs'])
    (prediction,) = model.test_step(batch)
    for name, each in dict(logits.branches, sem_seg=logits.final).items():
        assert torch.equal(prediction.get(f'pred_{name}').data, each.argmax(1))
    assert prediction.pred_sem_seg.shape == size


def test_colour_is_swapped_to_rgb_and_thermal_stays_last():
    config = tiny_three_branch()
    config.data_preprocessor.update(mean=[1, 2, 3, 4], std=[1, 1, 1, 2])
    image = torch.tensor([10, 20, 30, 40], dtype=torch.uint8).view(4, 1, 1)
    inputs = MODELS.build(config).data_preprocessor(as_batch([image]))['inputs']
    assert inputs.flatten().tolist() == [29, 18, 7, 18]


@pytest.mark.parametrize('spelling', ['init_cfg', 'pretrained'])
def test_every_encoder_starts_from_colour_weights(spelling, tmp_path):
    imagenet = build_lively(tiny_segmentor()).backbone.state_dict()
    torch.save(imagenet, tmp_path / 'imagenet.pth')
    config = tiny_three_branch()
    if spelling == 'pretrained':
        config.pretrained = str(tmp_path / 'imagenet.pth')
    else:
        config.backbone.init_cfg = dict(type='Pretrained', checkpoint=f'{tmp_path}/imagenet.pth')
    model = MODELS.build(config)
    model.init_weights()
    colour, thermal, dual = (model.branches[name].backbone for name in BRANCHES)
    grey = {**imagenet, 'conv1.weight': imagenet['conv1.weight'].sum(1, keepdim=True) / 3}
    for encoders, expected in (((colour, dual.colour), imagenet), ((thermal, dual.thermal), grey)):
        for encoder in encoders:
            torch.testing.assert_close(dict(encoder.state_dict()), dict(expected))


@pytest.mark.parametrize(
    ('name', 'fused'),
    [
        ('fcn_r50-d8', '3'),
        ('deeplabv3plus_r50-d8', '03'),
        ('segformer_mit-b0', '0123'),
        ('fpn_r50', '0123'),
        ('ocrnet_hr18', '0123'),
        ('lraspp_m-v3-d8', '012'),
        ('cgnet', '2'),
    ],
)
def test_stock_backbones_and_heads_train_every_parameter(name, fused):
    stock = Config.fromfile(MMSEG_FILES / 'configs' / '_base_' / 'models' / f'{name}.py').model
    parts = {key: stock[key] for key in ('backbone', 'neck', 'decode_head') if key in stock}
    config = dict(parts, type='ThreeBranchSegmentor', data_preprocessor=dict(size_divisor=32))
    model = MODELS.build(dict(config, branches=['thermal', 'interaction']))
    assert ''.join(model.branches['interaction'].backbone.fusions) == fused
    if 'lraspp' in name:
        for branch in model.branches.values():
            branch.decode_head.image_pool[0] = torch.nn.AvgPool2d(8)  # Its own needs 400 pixels.
    model.parse_losses(training_losses(model, (64, 64)))[0].backward()
    assert [key for key, each in model.named_parameters() if each.grad is None] == []


def test_a_branch_takes_its_own_parts():
    head = dict(type='FCNHead', in_channels=8, channels=4, num_classes=CLASSES)
    model = MODELS.build(tiny_three_branch(thermal=dict(decode_head=head, auxiliary_head=head)))
    losses = {key for key in training_losses(model) if 'loss' in key}
    assert losses == {*(f'{name}.decode.loss_ce' for name in BRANCHES), 'thermal.aux.loss_ce'}
    assert type(model.branches['colour'].decode_head).__name__ == 'RefineNetLWHead'


def test_a_part_without_a_type_amends_the_shared_one():
    model = MODELS.build(tiny_three_branch(thermal=dict(backbone=dict(depth=34))))
    assert [model.branches[name].backbone.depth for name in BRANCHES[:2]] == [18, 34]


def test_fewer_branches_load_the_whole_models_checkpoint_but_not_the_reverse():
    whole = build_lively(tiny_three_branch())
    pair = MODELS.build(tiny_three_branch(branches=['thermal', 'colour'])).eval()
    require_match(pair, whole.state_dict())
    pair.load_state_dict(whole.state_dict(), strict=True)
    images = torch.randn(1, 4, 16, 16)
    expected = whole.ensemble([whole.logits(images).branches[name] for name in BRANCHES[:2]])
    assert torch.equal(pair(images, mode='tensor'), expected)
    with pytest.raises(UsageError, match=r'missing: branches\.interaction'):
        require_match(whole, pair.state_dict())
    with pytest.raises(UsageError, match=r'not in the model: .*fusions'):
        require_match(MODELS.build(tiny_three_branch(fusion=None)), whole.state_dict())


@pytest.mark.parametrize(
    ('overrides', 'message'),
    [
        (dict(branches=['color']), 'colour, thermal, interaction'),
        (dict(branches=[]), 'colour, thermal, interaction'),
        (dict(fusoin=None), "got 'fusoin'"),
        (dict(backbone=None), 'needs a backbone'),
        (dict(data_preprocessor=dict(mean=[0] * 3, std=[1] * 3)), 'four values'),
        (
            dict(colour=dict(decode_head=dict(tiny_segmentor().decode_head, num_classes=7))),
            'same num_classes',
        ),
    ],
)
def test_a_wrong_config_is_refused(overrides, message):
    with pytest.raises(UsageError, match=message):
        MODELS.build(tiny_three_branch(**overrides))


def test_an_image_without_thermal_is_refused():
    with pytest.raises(UsageError, match='LoadColourThermal'):
        MODELS.build(tiny_three_branch()).test_step(as_batch(frames(0, channels=3)))
