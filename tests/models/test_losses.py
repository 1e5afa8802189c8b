from mmseg_rpcc.models import DEPLLoss, RCCLoss

import pytest
import torch

from tests import equations

CUDA = pytest.param('cuda', marks=pytest.mark.skipif(not torch.cuda.is_available(), reason='GPU'))
LOSSES = {
    'depl': (DEPLLoss(), equations.depl_loss),
    'rcc': (lambda z, y, w: RCCLoss()(z, w), lambda z, y, w: equations.rcc_loss(z, w)),
    'rcc-unnormalised': (
        lambda z, y, w: RCCLoss(normalize=False)(z, w),
        lambda z, y, w: equations.rcc_loss(z, w, normalize=False),
    ),
    'rcc-whole': (
        lambda z, y, w: RCCLoss(reliable_only=False)(z, w),
        lambda z, y, w: equations.rcc_loss(z, torch.ones_like(w)),
    ),
}


def draw(seed, shape=None):
    torch.manual_seed(seed)
    sizes = ((1, 4), (2, 20), (3, 24), (3, 24))
    batch, classes, height, width = shape or [int(torch.randint(*each, ())) for each in sizes]
    logits = torch.randn(batch, classes, height, width) * (0.5 + 5 * torch.rand(()))
    label = torch.randint(classes, (batch, height, width))
    weight = 0.8 * (torch.rand(batch, height, width) < 0.6)
    return logits, label, weight


def value_and_gradient(loss, logits, *rest):
    logits = logits.detach().requires_grad_()
    value = loss(logits, *rest)
    return value.detach(), torch.autograd.grad(value, logits)[0]


def assert_matches_equations(name, logits, label, weight, tolerance, gradient_tolerance=None):
    ours, paper = LOSSES[name]
    value, gradient = value_and_gradient(ours, logits, label, weight)
    exact, exact_gradient = value_and_gradient(
        paper, logits.cpu().double(), label.cpu(), weight.cpu().double()
    )
    assert value.item() == pytest.approx(exact.item(), rel=tolerance)
    error = (gradient.cpu() - exact_gradient).norm() / exact_gradient.norm()
    assert error < (gradient_tolerance or tolerance)
    return value


@pytest.mark.parametrize('name', LOSSES)
@pytest.mark.parametrize('seed', range(8))
@pytest.mark.parametrize(('dtype', 'tolerance'), [(torch.float64, 1e-10), (torch.float32, 2e-5)])
def test_value_and_gradient_match_the_equations(name, seed, dtype, tolerance):
    logits, label, weight = draw(seed)
    assert_matches_equations(name, logits.to(dtype), label, weight.to(dtype), tolerance)


@pytest.mark.parametrize('name', ['depl', 'rcc'])
@pytest.mark.parametrize('dtype', [torch.bfloat16, torch.float16])
@pytest.mark.parametrize('device', ['cpu', CUDA])
def test_half_precision_logits_under_autocast_at_the_papers_size(name, dtype, device):
    logits, label, weight = (tensor.to(device) for tensor in draw(0, (1, 19, 600, 600)))
    with torch.autocast(device, dtype if device == 'cuda' else torch.bfloat16):
        widened = assert_matches_equations(name, logits.to(dtype).float(), label, weight, 1e-4)
        value = LOSSES[name][0](logits.to(dtype), label, weight)
    assert value.dtype == torch.float32
    assert value.item() == pytest.approx(widened.item(), rel=1e-6)


@pytest.mark.parametrize('name', ['depl', 'rcc', 'rcc-unnormalised'])
def test_empty_mask_gives_zero_and_zero_gradients(name):
    logits, label, weight = draw(0)
    value, gradient = value_and_gradient(
        lambda *args: 65536 * LOSSES[name][0](*args), logits, label, torch.zeros_like(weight)
    )
    assert value == 0
    assert (gradient == 0).all()


@pytest.mark.parametrize('name', LOSSES)
def test_one_empty_image_in_a_batch(name):
    logits, label, weight = draw(0, (3, 5, 9, 7))
    weight[1] = 0
    assert_matches_equations(name, logits, label, weight, 2e-5)


def test_padding_teaches_nothing():
    logits, label, weight = draw(0, (2, 5, 8, 12))
    valid = torch.ones_like(label, dtype=torch.bool)
    valid[..., 9:], weight[..., 9:], label[..., 9:] = False, 0, 255
    crop = logits[..., :9].double(), label[..., :9], weight[..., :9].double()
    cases = [
        (lambda z: DEPLLoss()(z, label, weight), equations.depl_loss(*crop) * 9 / 12),
        (lambda z: RCCLoss()(z, weight), LOSSES['rcc'][1](*crop)),
        (lambda z: RCCLoss(reliable_only=False)(z, weight, valid), LOSSES['rcc-whole'][1](*crop)),
    ]
    for loss, expected in cases:
        value, gradient = value_and_gradient(loss, logits)
        assert value.item() == pytest.approx(expected.item(), rel=1e-5)
        assert (gradient[..., 9:] == 0).all()


@pytest.mark.parametrize('seed', range(8))
def test_rcc_is_a_share_that_ignores_class_order_offset_and_beta(seed):
    logits, _, weight = draw(seed, (2, 6, 12, 12))
    value = RCCLoss()(logits, weight)
    assert 0 <= value <= 5 / 6
    for same in (
        RCCLoss()(logits[:, torch.randperm(6)], weight),
        RCCLoss()(logits + 30, weight),
        RCCLoss()(logits, weight / 0.8),
    ):
        assert same.item() == pytest.approx(value.item(), rel=1e-4)


def test_extreme_logits_stay_finite():
    logits, label, weight = draw(0)
    for ours, _ in LOSSES.values():
        value, gradient = value_and_gradient(ours, 1e4 * logits, label, weight)
        assert value.isfinite() and gradient.isfinite().all()


def test_loss_weight_scales():
    logits, label, weight = draw(0)
    torch.testing.assert_close(RCCLoss(0.05)(logits, weight), 0.05 * RCCLoss()(logits, weight))
    torch.testing.assert_close(
        DEPLLoss(3)(logits, label, weight), 3 * DEPLLoss()(logits, label, weight)
    )
