import math

from mmseg_rpcc.models.norms import batch_norm_layers
from mmseg_rpcc.tta import Adapter
from mmseg_rpcc.tta.network import Network
from mmseg_rpcc.tta.running_moments import RunningMoments

import pytest
import torch

from tests import night_equations
from tests.helpers import (
    as_batch,
    build_lively,
    frames,
    snapshot,
    tiny_segmentor,
    tiny_three_branch,
)


def day(seed, count=4):
    return [each + 50 for each in frames(seed, count, (64, 64))]


def night(seed, count=4):
    return [torch.cat([each[:3] // 8, each[3:]]) for each in day(seed, count)]


@pytest.fixture(scope='module')
def model():
    """Its statistics are those of the day."""
    model = build_lively(tiny_three_branch())
    for layer in batch_norm_layers(model):
        layer.train().momentum = 1.0
    with torch.no_grad():
        model.test_step(as_batch(day(99, 16)))
    return model.eval()


def logits_of(step, images):
    with torch.no_grad():
        return torch.stack([each.seg_logits.data for each in step(as_batch(images))])


@pytest.mark.parametrize('count', [1, 4])
def test_by_day_it_is_the_source_model_and_after_a_night_it_is_again(model, count):
    adapter = Adapter(model, 'SteadyTTA', precision='float32')
    for images, is_source in ((day, True), (night, False), (day, True)):
        for seed in range(16 // count):
            ours = logits_of(adapter.step, images(seed, count))
        assert (
            torch.allclose(ours, logits_of(model.test_step, images(seed, count)), atol=1e-4)
            == is_source
        )
        assert (adapter.method.amount == 0) == is_source
        assert ('left as it is' in adapter.summary()) == (adapter.frames_seen == 16)
        saved = snapshot(adapter.adapted())
        same = all(torch.equal(saved[key], each) for key, each in snapshot(model).items())
        assert same == (adapter.frames_seen == 16)


def test_dark_colour_is_lifted_and_its_branch_distrusted(model):
    options = dict(precision='float32', gate=False, target_share=0, second_view=None)
    images = torch.stack(night(0)).double()
    colour = (images[:, :3] / 255).clamp(min=1e-3)
    gamma = math.log(0.45) / colour.mean((2, 3), keepdim=True).log()
    lifted = torch.cat([255 * colour**gamma, images[:, 3:]], dim=1).float()
    with torch.no_grad():
        inputs = model.data_preprocessor(dict(inputs=list(lifted)), False)['inputs']
        branches = [each.double() for each in model.logits(inputs).branches.values()]
    trust = gamma.mean(1, keepdim=True) ** 2
    expected = trust * night_equations.eef(branches) + (1 - trust) * night_equations.eef(
        branches[1:]
    )
    ours = logits_of(Adapter(model, 'SteadyTTA', **options).step, night(0))
    torch.testing.assert_close(ours.double(), expected, atol=1e-3, rtol=1e-3)


def test_a_model_that_learnt_in_the_dark_gets_its_frames_as_they_are():
    dark = build_lively(tiny_three_branch())
    for layer in batch_norm_layers(dark):
        layer.train().momentum = 1.0
    logits_of(dark.test_step, night(99, 16))
    adapter = Adapter(
        dark.eval(), 'SteadyTTA', precision='float32', gate=False, target_share=0, second_view=None
    )
    torch.testing.assert_close(
        logits_of(adapter.step, night(0)), logits_of(dark.test_step, night(0)), atol=1e-4, rtol=1e-4
    )


@pytest.mark.parametrize('seed', range(3))
def test_running_moments_are_those_of_the_recent_frames_pooled(seed):
    torch.manual_seed(seed)
    network, seen = Network(build_lively(tiny_segmentor()).double(), []), []
    layer = network.segmentor.backbone.norm1
    source = layer.running_mean.clone(), layer.running_var.clone()
    layer.register_forward_hook(lambda _, x, y: seen.append(x[0].transpose(0, 1).flatten(1)))
    moments = RunningMoments(network, memory=4)
    for count in (3, 1):
        with moments.adding(count, share=0.6):
            network(torch.randn(count, 3, 64, 64, dtype=torch.float64) + count)
    values = torch.cat(seen, dim=1)
    weights = torch.cat([torch.full_like(seen[0], math.exp(-1 / 4)), torch.ones_like(seen[1])], 1)
    mean = (weights * values).sum(1) / weights.sum(1)
    variance = (weights * (values - mean[:, None]) ** 2).sum(1) / weights.sum(1)
    torch.testing.assert_close(layer.running_mean, 0.4 * source[0] + 0.6 * mean)
    torch.testing.assert_close(
        layer.running_var, 0.4 * source[1] + 0.6 * variance, rtol=1e-3, atol=0
    )
    assert moments.frames == pytest.approx(
        (3 * math.exp(-0.25) + 1) ** 2 / (3 * math.exp(-0.5) + 1)
    )
