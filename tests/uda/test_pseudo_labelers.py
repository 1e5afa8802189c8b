import re

from mmseg_rpcc import UsageError
from mmseg_rpcc.uda import DEPL, ConfidenceLabeler, Progress

import numpy as np
import pytest
import torch

from tests import equations

START = Progress(0, 90)


def draw(seed, size=(64, 64)):
    torch.manual_seed(seed)
    return 3 * torch.randn(2, 7, *size), torch.ones(2, *size, dtype=torch.bool)


@pytest.mark.parametrize('seed', range(4))
@pytest.mark.parametrize(
    ('step', 'beta'), [(0, 0.8), (30, 0.8), (45, 0.9), (54, 0.96), (60, 1.0), (89, 1.0)]
)
def test_weights_match_equations_3_to_5(seed, step, beta):
    logits, valid = draw(seed, (11, 13))
    valid[:, 8:] = False
    label, weight, log = DEPL(threshold=-4.5)(logits, valid, Progress(step, 90))
    expected = equations.weight_map(logits.double(), -4.5, beta) * valid
    assert 0 < expected.count_nonzero() < valid.sum()
    torch.testing.assert_close(weight, expected.float())
    assert torch.equal(label, logits.argmax(dim=1))
    assert log['beta'] == pytest.approx(beta)
    assert float(log['energy']) == pytest.approx(equations.energy(logits.double())[valid].mean())


@pytest.mark.parametrize('beta', [1, 1.5])
def test_static_beta_is_clipped_to_one(beta):
    assert DEPL(beta=beta)(*draw(0), START).weight.unique().tolist() == [0, 1]


def test_energy_is_float32_under_autocast():
    logits, valid = draw(0)
    logits = (logits + 12).bfloat16()
    with torch.autocast('cpu', torch.bfloat16):
        weight = DEPL(threshold=-16.51, beta=1)(logits, valid, START).weight
    assert torch.equal(weight, equations.weight_map(logits.double(), -16.51, 1).float())


@pytest.mark.parametrize('offset', [-40, 0, 25])
@pytest.mark.parametrize('keep', [0.2, 0.5])
def test_calibration_keeps_its_share_of_real_pixels_at_any_offset(offset, keep):
    logits, valid = draw(0, (150, 170))
    valid[..., 100:] = False
    logits[..., 100:] += 50
    weight = DEPL(keep=keep)(logits + offset, valid, START).weight
    assert (weight > 0).sum() / valid.sum() == pytest.approx(keep, abs=0.02)


def test_calibration_is_a_running_mean_of_quantiles():
    labeler, expected = DEPL(momentum=0.7), 0.0
    for step in range(8):
        logits, valid = draw(step)
        log = labeler(logits + step, valid, Progress(step, 8)).log
        momentum = min(1 - 1 / (step + 1), 0.7)
        median = np.median(equations.energy(logits.double() + step))
        expected = momentum * expected + (1 - momentum) * median
        assert float(log['threshold']) == pytest.approx(expected, rel=1e-5)


def test_a_non_finite_batch_leaves_the_calibration_alone():
    labeler, (logits, valid) = DEPL(), draw(0)
    before = labeler(logits, valid, START).log['threshold']
    after = labeler(logits * float('nan'), valid, Progress(1, 90))
    assert after.log['threshold'] == before
    assert not after.weight.any()


def test_confidence_selection():
    logits, valid = draw(0)
    valid[0] = False
    weight = ConfidenceLabeler()(logits, valid, START).weight
    assert torch.equal(weight.bool(), (equations.softmax(logits.double()).amax(1) >= 0.9) & valid)


@pytest.mark.parametrize(('kind', 'threshold'), [(DEPL, -150), (ConfidenceLabeler, 1.0)])
def test_the_advised_threshold_keeps_half(kind, threshold):
    logits, valid = draw(0)
    advised = re.search(r'threshold=(-?[\d.]+)', kind(threshold).advice(logits, valid))[1]
    weight = kind(float(advised))(logits, valid, START).weight
    assert (weight > 0).float().mean() == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    'options', [dict(threshold='auto'), dict(keep=0), dict(keep=50), dict(ramp=(0.9, 0.1))]
)
def test_bad_options_are_refused(options):
    with pytest.raises(UsageError, match='DEPL'):
        DEPL(**options)
