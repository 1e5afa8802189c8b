import math
import os
import subprocess
import sys

from mmseg_rpcc.engine.fast_layers import choice, keep_input_gradients_only, use_fast_layers
from mmseg_rpcc.engine.fast_layers.recompute import kind_of, recomputing
from mmseg_rpcc.models.bands import band_sums
from mmseg_rpcc.models.decode_heads.refinenet_lw_head import RefineLevel

import pytest
import torch
from mmseg.models.backbones.resnet import Bottleneck
from torch import nn

from tests.helpers import with_twin

pytestmark = pytest.mark.usefixtures('everything_is_large')


@pytest.fixture
def kernels():
    found = choice.kernels_for()
    if found is None:
        pytest.skip('Numba on OpenMP')
    return found


def maps(*shape, dtype=torch.float32):
    return torch.randn(shape).to(dtype, memory_format=torch.channels_last).requires_grad_()


def exact(*tensors):
    return [each.detach().double().requires_grad_() for each in tensors]


def assert_near(ours, expected, share):
    for own, other in zip(ours, expected):
        assert own.shape == other.shape
        assert (own.double() - other).norm() <= share * other.norm()


@pytest.mark.parametrize('dtype', [torch.bfloat16, torch.float32])
@pytest.mark.parametrize('seed', range(10))
def test_pooling_sends_each_gradient_where_torch_does(kernels, seed, dtype):
    torch.manual_seed(seed)
    shape = torch.randint(1, 4, ()), torch.randint(1, 70, ()), *torch.randint(1, 12, (2,))
    # Whole numbers often tie, and their sums are exact.
    features, probe = (maps(*shape, dtype=dtype).round() for _ in range(2))
    (wide,) = exact(features)
    stock, fast = with_twin(nn.MaxPool2d(5, 1, 2))
    pooled, expected = fast(features), stock(wide)
    assert kind_of(pooled.grad_fn) == 'MaxPool5x5Backward'
    assert torch.equal(pooled.double(), expected)
    (gradient,) = torch.autograd.grad(pooled, features, probe.contiguous())
    assert torch.equal(gradient.double(), torch.autograd.grad(expected, wide, probe.double())[0])


@pytest.mark.parametrize('value', [math.nan, -math.nan, math.inf])
def test_kernels_hide_no_overflow_from_the_step_guard(kernels, value):
    features = maps(1, 40, 9, 9, dtype=torch.bfloat16).detach()
    features[0, 3, 4, 4] = value
    pooled = kernels.MaxPool5x5.apply(features)
    torch.testing.assert_close(pooled, torch.max_pool2d(features, 5, 1, 2), equal_nan=True)
    norm = nn.BatchNorm2d(40)
    normed = kernels.NormAddRectify.apply(features, None, norm.weight, norm.bias, norm)
    assert normed[0, 3].isnan().all() and not norm.running_mean[3].isfinite()


@pytest.mark.parametrize(('dtype', 'share'), [(torch.bfloat16, 4e-3), (torch.float32, 1e-4)])
@pytest.mark.parametrize('seed', range(6))
def test_joined_batch_norm_follows_the_formula(kernels, seed, dtype, share):
    torch.manual_seed(seed)
    channels, height, width = torch.randint(2, 40, (3,)).tolist()
    features, added, probe = (maps(2, channels, height, width, dtype=dtype) for _ in range(3))
    features = features + 20 * seed
    norm = nn.BatchNorm2d(channels, eps=1e-2, momentum=0.3)
    nn.init.normal_(norm.weight), nn.init.normal_(norm.bias)
    given = [features, norm.weight, norm.bias, added][: 3 + seed % 2]
    ours = kernels.NormAddRectify.apply(features, added if seed % 2 else None, *given[1:3], norm)

    x, weight, bias, *residual = wide = exact(*given)
    variance, mean = torch.var_mean(x, (0, 2, 3), unbiased=False, keepdim=True)
    normed = (x - mean) / (variance + 1e-2).sqrt() * weight[:, None, None] + bias[:, None, None]
    expected = (normed + sum(residual)).clamp(min=0)
    assert_near([ours], [expected], share)
    gradients = torch.autograd.grad(ours, given, probe)
    assert_near(gradients, torch.autograd.grad(expected, wide, probe.double()), share)
    running = 0.3 * mean.flatten(), 0.7 + 0.3 * x.var((0, 2, 3))
    assert_near([norm.running_mean, norm.running_var], running, 1e-4)
    assert norm.num_batches_tracked == 1


def pass_of(layer, features, half):
    """Return the output, and the gradients of the input and of each parameter."""
    with torch.autocast('cpu', torch.bfloat16, half), recomputing():
        output = layer(features)
    # The square gives no gradient where rounding moves a value across ReLU's corner.
    loss = output.double().square().sum()
    return [output, *torch.autograd.grad(loss, [features, *layer.parameters()])]


@pytest.mark.parametrize('strided', [False, True])
def test_a_bottleneck_in_bfloat16_is_as_near_to_float64_as_the_stock_one(kernels, strided):
    torch.manual_seed(0)
    skip = nn.Conv2d(64, 64, 1, 2) if strided else None
    block = Bottleneck(64, 16, 1 + strided, downsample=skip).to(memory_format=torch.channels_last)
    stock, fast = with_twin(block)
    features = maps(2, 64, 21, 18, dtype=torch.bfloat16)
    ours, theirs = (pass_of(each, features, True) for each in (fast, stock))
    assert kind_of(ours[0].grad_fn) == 'NormAddRectifyBackward'
    torch.testing.assert_close(fast.state_dict(), stock.state_dict(), atol=1e-3, rtol=1e-2)
    expected = pass_of(stock.double(), *exact(features), False)
    for own, other, truth in zip(ours, theirs, expected):
        assert (own - truth).norm() < 1.5 * (other - truth).norm() + 0.01 * truth.norm()


@pytest.mark.parametrize('change', ['hooked', 'frozen', 'cumulative', 'no_numba'])
def test_a_bottleneck_keeps_the_stock_norm_where_ours_would_differ(change, monkeypatch):
    block = Bottleneck(64, 16).to(memory_format=torch.channels_last)
    for norm in (block.norm1, block.norm2, block.norm3):
        if change == 'hooked':
            norm.register_forward_hook(lambda _, x, y: 2 * y)
        norm.train(change != 'frozen').momentum = None if change == 'cumulative' else 0.1
    if change == 'no_numba':
        monkeypatch.setattr(choice, '_load', lambda: (None, 0))
    features = maps(2, 64, 8, 8, dtype=torch.bfloat16)
    stock, fast = (pass_of(each, features, True) for each in with_twin(block))
    assert torch.equal(fast[0], stock[0])
    assert_near(fast, stock, 0.01)


@pytest.mark.parametrize('seed', range(6))
def test_a_pointwise_layers_gradients_match_float64(seed):
    torch.manual_seed(seed)
    inputs, outputs, height, width = torch.randint(2, 40, (4,)).tolist()
    layer = nn.Conv2d(inputs, outputs, 1, bias=seed > 2)
    stock, fast = with_twin(layer.to(memory_format=torch.channels_last) if seed % 2 else layer)
    features = maps(2, inputs, height, width, dtype=torch.bfloat16)
    ours = pass_of(fast, features, True)
    assert kind_of(ours[0].grad_fn) == '_ByMatrixProductBackward'
    assert_near(ours, pass_of(stock.double(), *exact(features), False), 0.02)


def test_refinenets_two_projections_as_one_match_float64():
    torch.manual_seed(0)
    stock, fast = with_twin(RefineLevel(24, 16, dropout=0, deepest=False, pass_on=None))
    features = maps(2, 24, 9, 7, dtype=torch.bfloat16)
    for level in (stock, fast):
        level.forward, level.pool = level.project, None
    fast.adapt._conv_forward = None  # It is passed over.
    ours = pass_of(fast, features, True)
    assert_near(ours, pass_of(stock.double(), *exact(features), False), 0.02)


@pytest.mark.parametrize('rate', [0.1, 0.5])
def test_dropout_drops_its_share_keeps_the_mean_and_follows_torchs_seed(rate):
    stock, fast = with_twin(nn.Dropout(rate))

    def seeded(layer, seed, dtype=torch.bfloat16):
        torch.manual_seed(seed)
        return layer(torch.ones(2, 50, 40, 30, dtype=dtype).permute(0, 3, 1, 2))

    dropped = seeded(fast, 0)
    assert (dropped == 0).float().mean() == pytest.approx(rate, abs=0.005)
    assert torch.equal(dropped.unique(), seeded(stock, 0).unique())
    assert torch.equal(dropped, seeded(fast, 0)) and not torch.equal(dropped, seeded(fast, 1))
    assert torch.equal(seeded(fast, 0, torch.float32), seeded(stock, 0, torch.float32))
    assert seeded(fast.eval(), 0).eq(1).all()


def test_a_second_derivative_is_refused_and_not_left_out(kernels):
    features = maps(2, 16, 6, 5, dtype=torch.bfloat16)
    with torch.autocast('cpu', torch.bfloat16):
        outputs = [
            with_twin(nn.MaxPool2d(5, 1, 2))[1](features),
            with_twin(Bottleneck(16, 4))[1](features),
            *band_sums(lambda rows, band: [band.square().sum()], [features], (9, 9)),
        ]
    for output in outputs:
        with pytest.raises(RuntimeError, match='no second derivative'):
            torch.autograd.grad(output.sum(), features, create_graph=True)


@pytest.mark.parametrize('name', ['', 'norm1', 'relu', 'conv2'])
def test_a_forward_that_a_user_gave_one_layer_still_runs(name):
    block, calls = Bottleneck(16, 4).to(memory_format=torch.channels_last), []
    layer = block.get_submodule(name)
    layer.forward = lambda features: calls.append(1) or type(layer).forward(layer, features)
    block.conv2.requires_grad_(False)
    use_fast_layers(block)
    keep_input_gradients_only(block)
    with torch.autocast('cpu', torch.bfloat16):
        block(maps(2, 16, 6, 5, dtype=torch.bfloat16))
    assert len(calls) == (3 if name == 'relu' else 1)


@pytest.mark.slow
def test_a_compiled_part_of_a_network_trains(kernels):
    torch.manual_seed(0)
    _, fast = with_twin(nn.Sequential(Bottleneck(16, 4), nn.MaxPool2d(5, 1, 2), nn.LayerNorm(5)))
    features = maps(2, 16, 6, 5, dtype=torch.bfloat16)

    def gradient(network):
        with recomputing(), torch.autocast('cpu', torch.bfloat16):
            loss = network(features).float()[..., 0].sum()
        return torch.autograd.grad(loss, features)

    assert_near(gradient(torch.compile(fast, backend='aot_eager')), gradient(fast), 0.02)


@pytest.mark.slow
@pytest.mark.parametrize(
    'setting', [dict(NUMBA_DISABLE_JIT='1'), dict(NUMBA_THREADING_LAYER='tbb')]
)
def test_a_numba_that_is_set_up_for_something_else_is_not_used(setting):
    script = 'from mmseg_rpcc.engine.fast_layers import choice; assert not choice.kernels_for()'
    subprocess.run([sys.executable, '-c', script], env={**os.environ, **setting}, check=True)


@pytest.mark.slow
def test_kernels_leave_torchs_threads_alone_and_a_forked_process_still_trains(kernels):
    script = """
import os, torch
from mmseg_rpcc.engine.fast_layers.pooling import max_pool
features = torch.randn(1, 64, 99, 99).to(memory_format=torch.channels_last).requires_grad_()
step = lambda: max_pool(torch.nn.MaxPool2d(5, 1, 2), features).sum().backward()
step()
assert torch.get_num_threads() == 1
if not os.fork():
    step()
    os._exit(0)
assert os.wait()[1] == 0
"""
    environment = dict(os.environ, OMP_NUM_THREADS='1')
    subprocess.run([sys.executable, '-c', script], env=environment, check=True)
