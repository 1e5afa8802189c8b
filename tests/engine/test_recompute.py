import weakref
from contextlib import nullcontext

from mmseg_rpcc.engine.fast_layers import use_fast_layers
from mmseg_rpcc.engine.fast_layers.recompute import recomputing

import pytest
import torch
from torch import nn
from torch.multiprocessing.reductions import StorageWeakRef
from torch.utils.checkpoint import checkpoint

from tests.helpers import DEVICES

pytestmark = pytest.mark.usefixtures('everything_is_large')

CHEAP = dict(
    gelu=lambda: [nn.GELU()],
    tanh_gelu=lambda: [nn.GELU('tanh')],
    layer_norm=lambda: [nn.LayerNorm(6, eps=0.1)],
    bare_layer_norm=lambda: [nn.LayerNorm([5, 6], elementwise_affine=False)],
    batch_norm=lambda: [nn.BatchNorm2d(4, eps=0.1), nn.ReLU(inplace=True)],
    frozen_batch_norm=lambda: [nn.BatchNorm2d(4).eval(), nn.ReLU()],
)


class Turn(nn.Module):
    def forward(self, features):
        return features[:, 1:].transpose(2, 3)


class Peaks(nn.Module):
    """Its gradient is NaN unless the input comes back to the last bit."""

    def forward(self, features):
        return features * features.amax((2, 3), keepdim=True)


def network(cheap):
    torch.manual_seed(0)
    model = nn.Sequential(nn.Conv2d(3, 4, 1), nn.Sequential(*cheap), Turn(), nn.Conv2d(3, 2, 3))
    for parameter in model.parameters():
        nn.init.normal_(parameter)
    use_fast_layers(model[1])
    return model


def gradients(model, images, context, half=False):
    with context, torch.autocast(images.device.type, torch.bfloat16, half, False):
        loss = model(images).square().sum()
    return torch.autograd.grad(loss, list(model.parameters()))


@DEVICES
@pytest.mark.parametrize('peaks', [False, True])
@pytest.mark.parametrize('half', [False, True])
@pytest.mark.parametrize('layout', [torch.contiguous_format, torch.channels_last])
@pytest.mark.parametrize('name', CHEAP)
def test_gradients_are_those_of_the_whole_graph(name, layout, half, peaks, device):
    model = network(CHEAP[name]() + [Peaks()] * peaks).to(device, memory_format=layout)
    images = torch.randn(2, 3, 5, 6, device=device)
    ours, stock = (gradients(model, images, each, half) for each in (recomputing(), nullcontext()))
    torch.testing.assert_close(ours, stock, **(dict(rtol=0, atol=0) if device == 'cpu' else {}))


@pytest.mark.parametrize('name', CHEAP)
def test_the_cheap_output_is_freed_at_once_and_the_rest_with_the_graph(name):
    model, held = network(CHEAP[name]()), []
    for layer in model[:2]:
        layer.register_forward_hook(
            lambda _, x, y: held.append(StorageWeakRef(y.untyped_storage()))
        )
    with recomputing():
        loss = model(torch.randn(2, 3, 5, 6)).sum()
    assert [each.expired() for each in held] == [False, True]
    del loss
    assert held[0].expired()


def test_an_output_that_two_layers_need_is_made_once_and_freed_with_the_graph(monkeypatch):
    model, made, stock = network(CHEAP['batch_norm']()), [], torch.native_batch_norm

    def watched(*arguments):
        results = stock(*arguments)
        made.append(StorageWeakRef(results[0].untyped_storage()))
        return results

    monkeypatch.setattr(torch, 'native_batch_norm', watched)
    with recomputing():
        loss = model(torch.randn(2, 3, 5, 6)).sum()
    torch.autograd.grad(loss, list(model[1:].parameters()), retain_graph=True)
    del loss
    assert [each.expired() for each in made] == [True]


def test_no_half_precision_weight_is_kept():
    weight = torch.randn(3, 3, requires_grad=True)
    features = torch.randn(2, 3).bfloat16().requires_grad_()
    with recomputing():
        half = weight.bfloat16()
        loss, held = (features @ half.T).sum(), weakref.ref(half)
        storage = StorageWeakRef(half.untyped_storage())
    del half
    assert held() is None and storage.expired()
    loss.backward()
    torch.testing.assert_close(features.grad[0], weight.bfloat16().sum(dim=0))


@pytest.mark.parametrize('reentrant', [False, True])
@pytest.mark.parametrize('name', CHEAP)
def test_a_checkpointed_block_may_end_in_a_cheap_layer(name, reentrant):
    model, images = network(CHEAP[name]()).double(), torch.randn(2, 3, 5, 6).double()
    expected = gradients(model, images, nullcontext())
    with recomputing():
        output = model[2:](checkpoint(model[1], model[0](images), use_reentrant=reentrant))
    output.square().sum().backward()
    torch.testing.assert_close(tuple(each.grad for each in model.parameters()), expected)


@pytest.mark.parametrize('name', CHEAP)
def test_one_checkpointed_block_may_follow_another(name):
    model, images = network(CHEAP[name]()).double(), torch.randn(2, 3, 5, 6).double()
    expected = gradients(model, images, nullcontext())
    with recomputing():
        for block in (model[:2], model[2:]):
            images = checkpoint(block, images, use_reentrant=False)
    images.square().sum().backward()
    torch.testing.assert_close(tuple(each.grad for each in model.parameters()), expected)


@pytest.mark.parametrize('name', CHEAP)
def test_a_head_has_its_gradient_after_the_trunks_graph_is_freed(name):
    model, images = network(CHEAP[name]()), torch.randn(2, 3, 5, 6)
    expected = gradients(model, images, nullcontext())[-2]
    with recomputing():
        features = model[:2](images)
        loss = model[2:](features).square().sum()
    features.sum().backward()
    assert torch.equal(torch.autograd.grad(loss, model[3].weight)[0], expected)


def test_a_value_that_changed_outside_the_graph_is_kept_as_it_was():
    features, weight = torch.randn(2, 5, requires_grad=True).unbind()
    with recomputing():
        changed = nn.functional.gelu(features)
        changed.detach().add_(1)
        loss = (changed * weight).sum()
    assert torch.equal(torch.autograd.grad(loss, weight)[0], changed)


@pytest.mark.parametrize('changes', ['output', 'weight'])
def test_overwriting_what_the_backward_pass_needs_is_still_an_error(changes):
    weight = torch.randn(4, requires_grad=True)
    with recomputing():
        output = (weight.bfloat16() * weight).exp()
    dict(output=output, weight=weight)[changes].detach().add_(1)
    with pytest.raises(RuntimeError, match='inplace operation'):
        output.sum().backward()
