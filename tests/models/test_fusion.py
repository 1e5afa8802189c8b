from mmseg_rpcc import UsageError
from mmseg_rpcc.models import CMSA, EEF

import pytest
import torch

from tests import night_equations as equations
from tests.night_equations import assert_same_with_gradients, random_logits


@pytest.mark.parametrize(('seed', 'channels'), enumerate([3, 32, 64, 100]))
def test_cmsa_is_the_formula(seed, channels):
    torch.manual_seed(seed)
    features = random_logits(seed, 2, channels)
    cmsa = CMSA(channels).double().eval()
    expected = equations.cmsa(
        features,
        [layer.weight for layer in cmsa.squeeze],
        cmsa.expand.weight,
        [layer.weight for layer in cmsa.locate],
        cmsa.merge.weight,
    )
    assert_same_with_gradients(cmsa(*features), expected, [*features, *cmsa.parameters()])


def test_cmsa_has_no_bias_and_drops_out_in_training_only():
    cmsa = CMSA(512)
    assert sum(parameter.numel() for parameter in cmsa.parameters()) == 3 * 512 * 16 + 3 * 9
    pair = torch.randn(2, 2, 512, 3, 3)
    assert not torch.equal(cmsa(*pair), cmsa(*pair))
    assert torch.equal(cmsa.eval()(*pair), cmsa(*pair))


@pytest.mark.parametrize('mode', ['pixel', 'image', 'mean'])
@pytest.mark.parametrize('seed', range(6))
def test_eef_is_the_formula(seed, mode):
    logits, temperature = random_logits(seed, 1 + seed % 3), (2, 0.5)[seed % 2]
    expected = equations.eef(logits, temperature, mode)
    assert_same_with_gradients(EEF(temperature, mode)(logits), expected, logits)


@pytest.mark.parametrize('seed', range(5))
def test_eef_is_a_convex_mix_that_favours_the_surest_branch(seed):
    logits = random_logits(seed, 3)
    weights = EEF().weights(logits)
    entropies = torch.stack([equations.entropy(each.softmax(1)) for each in logits])
    torch.testing.assert_close(weights.sum(0), torch.ones_like(weights[0]))
    assert torch.equal(weights.argmax(0), entropies.argmin(0))
    torch.testing.assert_close(EEF()(logits), EEF()(logits[::-1]))
    torch.testing.assert_close(EEF()([logits[0]] * 3), logits[0])


def test_eef_takes_extreme_and_half_precision_logits():
    logits = [(1e4 * torch.randn(1, 5, 4, 4)).bfloat16().requires_grad_() for _ in range(3)]
    fused = EEF()(logits)
    assert fused.dtype == torch.float32
    assert all(each.isfinite().all() for each in (fused, *torch.autograd.grad(fused.sum(), logits)))


def test_an_unknown_mode_is_refused():
    with pytest.raises(UsageError, match='pixel, image, mean'):
        EEF(mode='average')
