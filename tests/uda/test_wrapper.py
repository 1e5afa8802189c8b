from mmseg_rpcc import UsageError

import pytest
import torch
from mmengine.runner.checkpoint import load_state_dict
from mmseg.registry import MODELS

from tests.helpers import assert_same, build_uda, make_batch, sgd, snapshot, tiny_segmentor

LOADERS = pytest.mark.parametrize('load', [load_state_dict, torch.nn.Module.load_state_dict])


def plain_weights(**options):
    torch.manual_seed(1)
    return snapshot(MODELS.build(tiny_segmentor(**options)))


def test_teacher_equals_student_after_init_weights():
    model = build_uda()
    before = snapshot(model.student)
    model.init_weights()
    assert not torch.equal(model.student.backbone.conv1.weight, before['backbone.conv1.weight'])
    assert_same(snapshot(model.teacher), snapshot(model.student))


@LOADERS
def test_a_plain_checkpoint_starts_both_networks(load):
    model, weights = build_uda(), plain_weights()
    load(model, weights, strict=True)
    assert_same(snapshot(model.student), weights)
    assert_same(snapshot(model.teacher), weights)


@pytest.mark.parametrize('in_model', [False, True])
def test_an_auxiliary_head_may_be_on_one_side_only(in_model):
    model, weights = build_uda(tiny_segmentor(in_model)), plain_weights(auxiliary=not in_model)
    load_state_dict(model, weights)
    assert torch.equal(model.student.backbone.conv1.weight, weights['backbone.conv1.weight'])
    assert_same(snapshot(model.teacher), snapshot(model.student))


@LOADERS
def test_our_own_checkpoint_keeps_the_networks_apart(load):
    trained, model = build_uda(), build_uda()
    trained.train_step(make_batch(), sgd(trained))
    load(model, snapshot(trained), strict=True)
    assert_same(snapshot(model), snapshot(trained))
    assert not torch.equal(model.teacher.backbone.conv1.weight, model.student.backbone.conv1.weight)


@pytest.mark.parametrize(
    ('spoil', 'cause'),
    [
        (lambda w: {}, 'matches nothing'),
        (lambda w: {f'net.{k}': v for k, v in w.items()}, 'matches nothing'),
        (lambda w: {k: v for k, v in w.items() if 'backbone' in k}, 'missing: decode_head'),
        (lambda w: {**w, 'backbone.layer1.2.w': torch.ones(1)}, 'not in the model: backbone'),
        (lambda w: {**w, 'decode_head.conv_seg.bias': torch.ones(19)}, r'\[19\] instead of \[4\]'),
        (lambda w: {f'student.{k}': v for k, v in w.items()}, 'matches nothing'),
    ],
)
def test_weights_of_another_network_are_refused_and_change_nothing(spoil, cause):
    model = build_uda()
    before = snapshot(model)
    with pytest.raises(UsageError, match=cause):
        load_state_dict(model, spoil(plain_weights()))
    assert_same(snapshot(model), before)


@pytest.mark.parametrize('scored', ['student', 'teacher'])
def test_either_network_can_be_scored(scored):
    model = build_uda(scored=scored).eval()
    with torch.no_grad():
        model.student.decode_head.conv_seg.bias[1] = 99
        model.teacher.decode_head.conv_seg.bias[2] = 99
    prediction = model(torch.randn(1, 3, 32, 32), mode='predict')[0].pred_sem_seg.data
    assert prediction.unique().tolist() == [1 if scored == 'student' else 2]


@pytest.mark.parametrize(
    ('options', 'message'),
    [
        (dict(backbone=dict(depth=50)), r'model\.segmentor\.backbone'),
        (dict(test_cfg=dict(mode='slide')), r'model\.segmentor\.test_cfg'),
        (dict(pretrained='resnet.pth'), r'model\.segmentor\.pretrained'),
        (dict(data_preprocessor=dict(size=(8, 8))), r'model\.segmentor\.data_preprocessor'),
        (dict(scored='ema'), 'student, teacher'),
        (dict(batch_norm=True), 'frozen, student, both'),
        (dict(momentum=99), 'between 0 and 1'),
        (dict(target_passes=[]), 'nothing would be adapted'),
        (dict(target_passes=[dict(losses=[])]), 'adapt nothing'),
        (dict(pseudo_labeler=None), 'needs labels'),
    ],
)
def test_settings_that_would_do_nothing_are_refused(options, message):
    with pytest.raises(UsageError, match=message):
        build_uda(**options)


def test_the_runners_default_preprocessor_yields_to_the_segmentors():
    default = dict(type='SegDataPreProcessor', size=(8, 8))
    assert build_uda(data_preprocessor=default).data_preprocessor.size == (32, 32)
    bare = tiny_segmentor(data_preprocessor=None)
    assert build_uda(bare, data_preprocessor=default).data_preprocessor.size == (8, 8)


def test_mmengines_own_loop_is_refused_by_name():
    model = build_uda()
    with pytest.raises(UsageError, match='StreamTrainLoop'):
        model.train_step(make_batch()['source'], sgd(model))
