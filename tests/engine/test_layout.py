from mmseg_rpcc.engine.layout import use_channels_last

import pytest
import torch
from torch import nn


@pytest.mark.parametrize('width', [4, 15, 16, 64])
def test_a_narrow_strided_shortcut_keeps_nchw_since_its_gradient_would_crash(width):
    model = nn.Sequential(nn.Conv2d(3, width, 3), nn.Conv2d(width, 2 * width, 1, stride=2))
    use_channels_last(model)
    output = model(torch.randn(2, 3, 122, 162))
    assert output.is_contiguous() == (width < 16)
    output.square().sum().backward()
    assert model[1].weight.grad.isfinite().all()


def test_tensors_of_other_ranks_stay_as_they_are():
    model = nn.Sequential(nn.Conv2d(3, 4, 3), nn.Conv3d(3, 4, 3))
    use_channels_last(model)
    assert [layer.weight.is_contiguous() for layer in model] == [False, True]
