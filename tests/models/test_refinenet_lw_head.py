from mmseg_rpcc import find_config
from mmseg_rpcc.models import RefineNetLWHead

import pytest
import torch
from mmengine.config import Config
from mmseg.registry import MODELS


@pytest.fixture(scope='module')
def paper_model():
    return MODELS.build(Config.fromfile(find_config('refinenet-lw_r101')).model)


def test_parameter_count_is_the_papers(paper_model):
    assert sum(parameter.numel() for parameter in paper_model.parameters()) == 46_345_043


@pytest.mark.parametrize('widths', [[7], [3, 9], [4, 8, 16], [5, 5, 5, 5], [2, 3, 5, 7, 11]])
def test_any_number_and_width_of_stages(widths):
    head = RefineNetLWHead(widths, channels=6, num_classes=3)
    stages = [torch.randn(2, w, 37 // 2**i + 1, 50 // 2**i) for i, w in enumerate(widths)]
    logits = head(stages)
    assert logits.shape == (2, 3, 38, 50)
    logits.sum().backward()
    assert all(parameter.grad is not None for parameter in head.parameters())


def test_dropout_is_on_the_two_deepest_stages_only(paper_model):
    head = paper_model.decode_head
    assert [level.dropout.p for level in head.levels] == [0, 0, 0.5, 0.5]
    assert head.dropout is None
