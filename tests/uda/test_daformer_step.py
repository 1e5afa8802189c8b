"""The steps of DACS, DAFormer, HRDA, MIC and DAEN, and their shipped settings."""

import copy

from mmseg_rpcc import UsageError, apis
from mmseg_rpcc.datasets import UNLABELLED, IgnoreMargins
from mmseg_rpcc.datasets.target_stream import TargetStream, preprocess_target
from mmseg_rpcc.engine import BFloat16OptimWrapper
from mmseg_rpcc.uda import ConfidentShareLabeler, Progress
from mmseg_rpcc.uda.features import FeatureDistance
from mmseg_rpcc.uda.features.rank_matching import match_ranks

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from mmengine.optim import build_optim_wrapper
from mmseg.registry import MODELS, PARAM_SCHEDULERS
from torch import nn

from tests import equations
from tests.helpers import (
    assert_same,
    build_lively,
    build_uda,
    make_batch,
    sgd,
    snapshot,
    tiny_segmentor,
)

DAFORMER = 'daformer_mit-b5_40k_{}-512x512'
HRDA = 'hrda_mit-b5_40k_{}-1024x1024'
MIC = 'mic_mit-b5_40k_{}-1024x1024'
DACS = 'dacs_mit-b5_40k_{}-512x512'
GTA5, ACDC = 'gta5-to-cityscapes', 'cityscapes-to-acdc'


@pytest.fixture
def shipped(tmp_path):
    """Build a shipped method around a tiny network with 'ImageNet' weights."""
    torch.save(build_lively(tiny_segmentor()).backbone.state_dict(), tmp_path / 'imagenet.pth')

    def build(name, **changes):
        config = apis.load_config(name.format(GTA5)).model
        config['segmentor'] = tiny_segmentor(dropout=0.5)
        config.segmentor.backbone.init_cfg = dict(
            type='Pretrained', checkpoint=f'{tmp_path}/imagenet.pth'
        )
        config.segmentor.update(changes)
        config.pseudo_labeler.threshold = 0.4
        for part in config.get('source_passes', [{}])[0].get('features', []):
            part.update(classes=[1, 2], min_share=0.25)
        torch.manual_seed(0)
        model = MODELS.build(config)
        model.init_weights()
        return model.train()

    return build


def record(module):
    calls = []
    module.register_forward_hook(lambda _, inputs, output: calls.append((inputs, output)))
    return calls


@pytest.mark.parametrize(('name', 'cap'), [(DACS, 0.99), (DAFORMER, 0.999), (HRDA, 0.999)])
@pytest.mark.parametrize('done', [0, 4, 5000])
def test_step_1_the_teacher_is_a_ramped_average(name, cap, done, shipped):
    model = shipped(name)
    model.optimizer_steps.fill_(done)
    before = model.teacher.backbone.conv1.weight.zero_().clone()
    model.train_step(make_batch(step=1), sgd(model))
    share = 1 - min(1 - 1 / (done + 2), cap)
    expected = before + share * model.student.backbone.conv1.weight
    torch.testing.assert_close(model.teacher.backbone.conv1.weight, expected, rtol=1e-4, atol=0)


def test_step_2_each_pass_is_back_propagated_before_the_next_begins(shipped):
    model, events = shipped(MIC), []

    def watch(_, inputs, output):
        events.append('forward')
        output.register_hook(lambda _: events.append('backward'))

    model.student.backbone.conv1.register_forward_hook(watch)
    log = model.train_step(make_batch(), sgd(model))
    assert events == ['forward', 'backward'] * 3
    terms = [
        'decode.loss_ce',
        'loss_feature_distance',
        'target.decode.loss_ce',
        'target_1.decode.loss_ce',
    ]
    assert float(log['loss']) == pytest.approx(sum(float(log[key]) for key in terms))


def test_steps_3_to_8_on_one_batch(shipped):
    model, batch = shipped(DAFORMER), make_batch()
    teacher = copy.deepcopy(model.teacher)
    mixed, logits = (
        record(model.target_passes[0].views[0]),
        record(model.student.decode_head.conv_seg),
    )
    augmented, seen = record(model.target_passes[0].views[1]), record(model.student.backbone)
    optimizer, steps = sgd(model), []
    optimizer.optimizer.register_step_post_hook(lambda *_: steps.append(1))
    batch['source']['data_samples'][0].gt_sem_seg.data[:, :9] = 255
    log = model.train_step(batch, optimizer)

    # 3: the plain crop, no dropout, batch statistics, and upsampling before the softmax.
    ((target, _), mix) = mixed[0]
    assert torch.equal(target.images, (torch.stack(batch['target']['inputs']) - 128.0) / 64)
    for layer in teacher.modules():
        layer.training = isinstance(layer, nn.BatchNorm2d)
    upsampled = F.interpolate(teacher(target.images), (32, 32), mode='bilinear')
    confidence, label = equations.softmax(upsampled.double()).max(dim=1)
    assert torch.equal(target.label, label)
    # 4: one weight for the batch.
    share = float((confidence >= 0.4).double().mean())
    assert 0 < share < 1
    assert target.weight.unique().tolist() == [pytest.approx(share)]
    # 6 and 7: the mix is augmented, and that is what the student sees.
    assert augmented[0][0][0] is mix
    assert seen[1][0][0] is augmented[0][1].images
    # 8: weighted, over all pixels, in one step.
    student = F.interpolate(logits[1][1].detach(), (32, 32), mode='bilinear').double()
    counted = mix.label != 255
    expected = equations.depl_loss(student, mix.label * counted, mix.weight * counted)
    assert float(log['target.decode.loss_ce']) == pytest.approx(float(expected), rel=1e-5)
    assert (steps, model.segmentor) == ([1], model.student)


def test_step_4_the_share_reaches_0_968_and_leaves_out_padding():
    top = torch.tensor([0.5, 0.967, 0.969, 0.99, 0.999]).double().view(1, 1, 1, 5)
    valid = torch.tensor([[[True] * 4 + [False]]])
    labels = ConfidentShareLabeler()(torch.cat([top, 1 - top], 1).log(), valid, Progress(0, 1))
    assert labels.weight.tolist() == [[[0.5] * 4 + [0]]]


def test_step_5_margins_count_for_the_share_but_get_no_weight(shipped):
    weights = []
    for margins in (IgnoreMargins(), IgnoreMargins(top=2, bottom=5, left=1, right=3)):
        model, batch = shipped(DACS), make_batch()
        for sample in batch['target']['data_samples']:
            blank = dict(gt_seg_map=np.full((32, 32), UNLABELLED, np.uint8))
            sample.gt_sem_seg.data[0] = torch.tensor(margins(blank)['gt_seg_map'])
        mixed = record(model.target_passes[0].views[0])
        model.train_step(batch, sgd(model))
        weights.append(mixed[0][0][0].weight)
    assert torch.equal(weights[1], F.pad(weights[0][:, 2:-5, 1:-3], (1, 3, 2, 5)))
    with pytest.raises(UsageError, match="target_dataloader's pipeline only"):
        IgnoreMargins()(dict(gt_seg_map=np.zeros((4, 4), np.uint8)))


@pytest.mark.parametrize(
    ('name', 'rows', 'columns'),
    [
        (DACS.format(GTA5), (0, 512), (0, 512)),
        (DAFORMER.format(GTA5), (15, 392), (0, 512)),
        (DAFORMER.format(ACDC), (15, 392), (0, 512)),
        (HRDA.format(GTA5), (30, 784), (30, 1024)),
        (MIC.format(GTA5), (30, 784), (30, 1024)),
        (MIC.format(ACDC), (0, 1024), (0, 1024)),
    ],
)
def test_step_5_the_shipped_margins(name, rows, columns, downloads, monkeypatch):
    # The crop is the frame's top left corner, unflipped.
    monkeypatch.setattr('numpy.random.randint', lambda *_: 0)
    cfg = apis.load_config(name, {'target_dataloader.num_workers': 0})
    cfg.target_dataloader.dataset.pipeline[-2].prob = 0.0
    preprocessor = MODELS.build(cfg.model.segmentor.data_preprocessor)
    _, valid, trusted = preprocess_target(
        preprocessor, next(TargetStream(cfg.target_dataloader).batches(0))
    )
    expected = torch.zeros_like(trusted)
    expected[:, slice(*rows), slice(*columns)] = True
    assert valid.all()
    assert torch.equal(trusted, expected)


@pytest.mark.parametrize('seed', range(3))
def test_feature_distance_is_the_mean_l2_distance_on_cells_that_one_object_fills(seed):
    generator = np.random.default_rng(seed)
    features, reference = generator.normal(size=(2, 2, 5, 6, 7))
    label = generator.choice([0, 6, 7, 13, 255], (2, 6, 7)).repeat(4, 1).repeat(4, 2)
    label[generator.random(label.shape) < 0.25] = 7
    distances = [
        np.sqrt(((features[n, :, y, x] - reference[n, :, y, x]) ** 2).sum())
        for n, y, x in np.ndindex(2, 6, 7)
        if any(
            (label[n, 4 * y : 4 * y + 4, 4 * x : 4 * x + 4] == c).mean() >= 0.75 for c in (6, 7, 13)
        )
    ]
    ours = FeatureDistance()(*map(torch.tensor, (features, reference, label)))
    assert float(ours) == pytest.approx(0.005 * np.mean(distances))


@pytest.mark.parametrize('label', [0, 13])
def test_feature_distance_is_zero_and_finite_without_objects_or_drift(label):
    features = torch.randn(1, 3, 2, 2, requires_grad=True)
    loss = FeatureDistance()(
        features, features.detach() + (label == 0), torch.full((1, 8, 8), label)
    )
    assert loss == 0
    assert torch.equal(torch.autograd.grad(loss, features)[0], torch.zeros(1, 3, 2, 2))


@pytest.mark.parametrize(
    ('changes', 'size'), [({}, 32), (dict(type='HRDA', detail_size=(24, 24)), 16)]
)
def test_the_imagenet_copy_stays_as_it_was_and_sees_the_context(changes, size, shipped, tmp_path):
    model = shipped(DAFORMER, **changes)
    torch.manual_seed(5)
    model.load_state_dict(MODELS.build(tiny_segmentor()).state_dict())
    imagenet = model.source_passes[0].features[0].imagenet
    calls = record(imagenet)
    assert model.train().train_step(make_batch(), sgd(model))['loss_feature_distance'] > 0
    assert [inputs[0].shape[2:] for inputs, _ in calls] == [(size, size)]
    assert_same(imagenet.state_dict(), torch.load(tmp_path / 'imagenet.pth'))


def test_parts_that_would_do_nothing_sound_are_refused():
    distance = dict(type='FeatureDistance', classes=[1])
    with pytest.raises(UsageError, match='towards random features'):
        build_uda(source_passes=[dict(features=[distance])]).init_weights()
    for options, message in (
        (dict(source_passes=[dict(features=[dict(type='FeatureDistance')])]), 'must be ids'),
        (dict(source_passes=[dict(features=[dict(type='RankMatching')])]), 'must be modules'),
        (dict(source_passes=[]), 'at least one pass'),
        (
            dict(source_passes=[dict(features=[distance])], target_passes=[], pseudo_labeler=None),
            'nothing would be adapted',
        ),
    ):
        with pytest.raises(UsageError, match=message):
            build_uda(**options)
    model = build_uda(source_passes=[dict(views=[dict(type='ClassMix')])])
    with pytest.raises(UsageError, match='a view that changes the labels'):
        model.train_step(make_batch(), sgd(model))


@pytest.mark.parametrize('seed', range(3))
def test_rank_matching_takes_the_values_by_rank_and_passes_the_gradient(seed):
    own, other = np.random.default_rng(seed).normal(size=(2, 2, 3, 20))
    features = torch.tensor(own).view(2, 3, 4, 5).requires_grad_()
    ours = match_ranks(features, torch.tensor(np.sort(other)))
    expected = np.take_along_axis(np.sort(other), own.argsort().argsort(), axis=2)
    assert np.array_equal(ours.detach().flatten(2), expected)
    probe = torch.randn_like(ours)
    assert torch.equal(torch.autograd.grad(ours, features, probe)[0], probe)


def test_daens_second_source_pass_has_the_targets_values_before_batch_norm():
    matching = dict(type='RankMatching', layers=['conv1', 'layer1'])
    model, batch = build_uda(source_passes=[{}, dict(features=[matching])]), make_batch()
    normed = record(model.student.backbone.norm1)
    log = model.train().train_step(batch, sgd(model, lr=0))
    plain, style, restyled, target = (inputs[0].detach().flatten(2) for inputs, _ in normed)
    assert torch.equal(style, target)
    assert torch.equal(restyled.gather(2, plain.argsort()), target.sort().values)
    assert log['source_1.decode.loss_ce'] != log['decode.loss_ce']


def test_daens_restyled_pass_trains_the_backbone_in_half_precision():
    passes = [dict(features=[dict(type='RankMatching', layers=['conv1'])])]
    model = build_uda(source_passes=passes, target_passes=[], pseudo_labeler=None)
    before = model.student.backbone.conv1.weight.clone()
    model.train().train_step(make_batch(), sgd(model, wrapper=BFloat16OptimWrapper))
    assert not torch.equal(model.student.backbone.conv1.weight, before)


def test_a_pseudo_weight_of_next_to_nothing_stops_the_run():
    model, top = build_uda(), torch.zeros(2, 2, 32, 32)
    top[0, 0, 0, 0] = 9
    valid = torch.ones(2, 32, 32).bool()
    weight = ConfidentShareLabeler()(top, valid, Progress(0, 1)).weight
    assert weight.all()
    with pytest.raises(UsageError, match='nothing is being adapted'):
        model.guard(weight, valid, Progress(0, 1), str)


def test_fda_trains_on_the_restyled_source_alone():
    passes = [dict(views=[dict(type='FourierRestyle')])]
    model, batch = (
        build_uda(source_passes=passes, target_passes=[], pseudo_labeler=None),
        make_batch(),
    )
    batch['target']['inputs'] = [image // 4 for image in batch['target']['inputs']]
    seen, before = record(model.student.backbone), snapshot(model.student)
    model.train_step(batch, sgd(model))
    (((images,), _),) = seen
    expected = torch.stack(batch['target']['inputs']).float().mean((2, 3))
    torch.testing.assert_close(images.mean((2, 3)) * 64 + 128, expected)
    assert not torch.equal(before['backbone.conv1.weight'], model.student.backbone.conv1.weight)


def test_the_schedule_has_no_decay_on_any_norm_and_ten_times_the_rate_in_each_head():
    cfg = apis.load_config(HRDA.format(GTA5), {'model.segmentor.backbone.variant': 'b0'})
    model = MODELS.build(cfg.model.segmentor)
    wrapper = build_optim_wrapper(model, cfg.optim_wrapper)
    groups = {group['params'][0]: group for group in wrapper.optimizer.param_groups}
    for name, module in model.named_modules():
        for parameter in module.parameters(recurse=False):
            is_norm = isinstance(module, (nn.LayerNorm, nn.BatchNorm2d))
            assert groups[parameter]['weight_decay'] == (0 if is_norm else 0.01)
            assert groups[parameter]['lr'] == pytest.approx(6e-5 if 'backbone' in name else 6e-4)


def test_the_rate_warms_up_for_1500_steps_and_then_falls_linearly():
    cfg = apis.load_config(DAFORMER.format(GTA5))
    optimizer = torch.optim.SGD([nn.Parameter(torch.zeros(1))], lr=1.0)
    total, rates = cfg.train_cfg.max_iters, []
    schedules = [
        PARAM_SCHEDULERS.build({'end': total, **each, 'optimizer': optimizer})
        for each in cfg.param_scheduler
    ]
    optimizer.step()
    for _ in range(3001):
        rates.append(optimizer.param_groups[0]['lr'])
        for schedule in schedules:
            schedule.step()
    expected = [min(step / 1500, 1) * (1 - step / 40000) for step in range(3001)]
    assert rates == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ('name', 'source', 'target', 'ratio', 'masked'),
    [
        (DACS.format(GTA5), (1280, 720), (1024, 512), None, None),
        (DAFORMER.format(ACDC), (1024, 512), (960, 540), 0.5, None),
        (HRDA.format(GTA5), (2560, 1440), (2048, 1024), 2, None),
        (MIC.format(GTA5), (2560, 1440), (2048, 1024), 2, 'StrongAugmentation'),
        (MIC.format(ACDC), (2048, 1024), (1920, 1080), 2, 'SourceBesideTarget'),
    ],
)
def test_the_published_settings(name, source, target, ratio, masked):
    cfg = apis.load_config(name)
    dataset = cfg.train_dataloader.dataset
    assert dataset.get('crop_ratio') == ratio
    assert ('source_passes' in cfg.model) == (ratio is not None)
    resize, crop = dataset.get('dataset', dataset).pipeline[2:4]
    assert (resize.scale, crop.cat_max_ratio) == (source, 0.75)
    assert cfg.target_dataloader.dataset.pipeline[2].scale == target
    assert (cfg.train_dataloader.batch_size, cfg.target_dataloader.batch_size) == (2, 2)
    views = [[view.type for view in each.views] for each in cfg.model.target_passes]
    assert views == [
        ['ClassMix', 'StrongAugmentation'],
        *([[masked, 'BlockMask']] if masked else []),
    ]
    assert cfg.model.pseudo_labeler.threshold == 0.968
