"""Each method's rule, against the formulas."""

import copy
import functools

from mmseg_rpcc import tta
from mmseg_rpcc.models import EEF
from mmseg_rpcc.models.logits import Logits
from mmseg_rpcc.models.norms import batch_norm_layers
from mmseg_rpcc.tta.methods import MMTTA, XMUDA, XMUDAPL, NightTTA, Tent

import pytest
import torch
import torch.nn.functional as F

from tests import night_equations as equations
from tests.helpers import as_batch, build_lively, frames, tiny_segmentor, tiny_three_branch
from tests.night_equations import assert_same_with_gradients, random_logits

BRANCHES = ('colour', 'thermal', 'interaction')

Adapter = functools.partial(tta.Adapter, precision='float32')


def outputs(logits):
    return Logits(EEF()(logits), dict(zip(BRANCHES, logits)))


def on_batch_statistics(model):
    model = copy.deepcopy(model)
    for layer in batch_norm_layers(model):
        layer.train()
    return model


@pytest.mark.parametrize('dynamic', [True, False])
@pytest.mark.parametrize(
    ('seed', 'terms'),
    enumerate([(1, 1, 1), (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 0), (0.5, 2, 3)]),
)
def test_night_tta_and_its_ablations(seed, terms, dynamic):
    logits = random_logits(seed, 3 - (seed == 4))
    ours = NightTTA(*terms, dynamic).loss(outputs(logits))
    assert_same_with_gradients(ours, equations.night_tta(logits, *terms, dynamic), logits)


@pytest.mark.parametrize('dtype', [torch.float32, torch.float64])
def test_branches_that_equal_the_ensemble_all_weigh_one(dtype):
    logits = random_logits(0, 1)[0].to(dtype)
    expected = 4 * equations.entropy(logits.softmax(1)).mean()
    torch.testing.assert_close(NightTTA().loss(outputs([logits] * 3)), expected)


@pytest.mark.parametrize('seed', range(4))
def test_tent_xmuda_and_mm_tta(seed):
    logits = random_logits(seed, 2, classes=12)
    expected = equations.entropy(equations.softmax(equations.eef(logits))).mean()
    assert_same_with_gradients(Tent().loss(outputs(logits)), expected, logits)
    for method, labels in ((XMUDA(), False), (XMUDAPL(), True)):
        ours = method.loss(outputs(logits))
        assert_same_with_gradients(ours, equations.xmuda(*logits, labels), logits)
    slow = [each.detach() + torch.randn_like(each) for each in logits]
    _, ours = MMTTA().objective(dict(zip(BRANCHES, logits)), dict(zip(BRANCHES, slow)))
    assert_same_with_gradients(ours, equations.mm_tta(logits, slow), logits)


@pytest.mark.parametrize('method', [NightTTA(), Tent(), XMUDA(), XMUDAPL()])
def test_saturated_logits_give_finite_gradients(method):
    logits = [(1e3 * each.detach().float()).requires_grad_() for each in random_logits(1, 2)]
    gradients = torch.autograd.grad(method.loss(outputs(logits)), logits)
    assert all(each.isfinite().all() for each in gradients)


@pytest.mark.parametrize('with_cp', [False, True])
def test_a_stream_equals_a_plain_loop_of_adam_on_the_formula(with_cp):
    config = tiny_three_branch()
    config.backbone.with_cp = with_cp
    model = build_lively(config)
    adapter, plain = Adapter(model, 'NightTTA', lr=1e-2), on_batch_statistics(model)
    trained = [each for layer in batch_norm_layers(plain) for each in (layer.weight, layer.bias)]
    optimizer = torch.optim.Adam(trained, lr=1e-2)
    for step in range(3):
        batch = as_batch(frames(step))
        branches = list(plain.logits(plain.data_preprocessor(batch)['inputs']).branches.values())
        scored = torch.stack([each.seg_logits.data for each in adapter.step(batch)])
        torch.testing.assert_close(scored, equations.eef(branches), atol=2e-3, rtol=0)
        optimizer.zero_grad()
        equations.night_tta([each.double() for each in branches]).backward()
        optimizer.step()


def test_mm_tta_scores_the_mean_of_a_fast_model_and_a_slow_one_that_follows_it():
    model = build_lively(tiny_three_branch())
    adapter, batch = Adapter(model, 'MMTTA', lr=0.1), as_batch(frames(0))
    images = model.data_preprocessor(batch)['inputs']
    fast, slow = on_batch_statistics(model).logits(images).branches, model.logits(images).branches
    both = [((fast[name].softmax(1) + slow[name].softmax(1)) / 2).log() for name in BRANCHES[:2]]
    scored = torch.stack([each.seg_logits.data for each in adapter.step(batch)])
    torch.testing.assert_close(scored, equations.eef([*both, fast['interaction']]))
    before, latest = model.state_dict(), adapter.adapted().state_dict()
    for key, tensor in adapter.method.slow.segmentor.state_dict().items():
        if tensor.is_floating_point():
            torch.testing.assert_close(tensor, 0.99 * before[key] + 0.01 * latest[key])


def test_cotta_scores_and_learns_the_teacher_averaged_where_the_source_is_unsure():
    model = build_lively(tiny_segmentor())
    batch, teacher = as_batch(frames(0, 2, (60, 120), 3)), on_batch_statistics(model)
    images = model.data_preprocessor(batch)['inputs']

    def predict(network, view):
        return network.encode_decode(view, [dict(img_shape=view.shape[2:])]).softmax(1)

    views = []
    for size in ((60, 120), (32, 64)):
        view = F.interpolate(images, size, mode='bilinear')
        for seen in (predict(teacher, view), predict(teacher, view.flip(3)).flip(3)):
            views.append(F.interpolate(seen, (60, 120), mode='bilinear').detach())
    confidence = predict(model, images).amax(1, keepdim=True).detach()
    threshold = float(confidence.mean())
    expected = torch.where(confidence < threshold, sum(views) / 4, views[0])
    (-(expected * predict(teacher, images).log()).sum(1).mean()).backward()

    options = dict(optimizer=dict(type='SGD', lr=1.0), momentum=0.9, restore_share=0.0)
    adapter = Adapter(model, 'CoTTA', threshold=threshold, scales=[0.5], **options)
    scored = torch.stack([each.seg_logits.data for each in adapter.step(batch)])
    torch.testing.assert_close(scored.exp(), expected)
    for key, weight in teacher.named_parameters():
        torch.testing.assert_close(adapter.adapted().state_dict()[key], weight - 0.1 * weight.grad)


def test_cotta_returns_one_weight_in_a_hundred_to_its_source_value():
    model = build_lively(tiny_three_branch())
    adapter = Adapter(model, 'CoTTA')
    with torch.no_grad():
        for weight in adapter.network.parameters:
            weight.add_(0.01)
    adapter.step(as_batch(frames(0)))
    now, source = (
        torch.nn.utils.parameters_to_vector(each.parameters())
        for each in (adapter.network.segmentor, model)
    )
    assert (now == source).float().mean() == pytest.approx(0.01, abs=0.003)


@pytest.mark.parametrize('source_weight', [0.0, 0.3])
def test_batch_statistics_blend_with_the_source_and_their_mean_is_saved(source_weight):
    model = build_lively(tiny_segmentor())
    adapter = Adapter(model, 'BatchStatistics', source_weight=source_weight)
    norm, seen, means = model.backbone.norm1, [], []
    adapter.network.segmentor.backbone.norm1.register_forward_hook(
        lambda _, inputs, output: seen.append((inputs[0].double(), output.clone()))
    )
    for count in (3, 1):
        adapter.step(as_batch(frames(count, count, channels=3)))
        features, output = seen[-1]
        mean = torch.lerp(features.mean((0, 2, 3)), norm.running_mean.double(), source_weight)
        spread = features.var((0, 2, 3), unbiased=False)
        variance = torch.lerp(spread, norm.running_var.double(), source_weight)
        scale = (norm.weight / (variance + 1e-5).sqrt())[:, None, None]
        expected = (features - mean[:, None, None]) * scale + norm.bias[:, None, None]
        torch.testing.assert_close(output, expected.float())
        means.append(count / 4 * mean)
    saved = adapter.adapted().state_dict()['backbone.bn1.running_mean']
    torch.testing.assert_close(saved, sum(means).float())
