import re

from mmseg_rpcc import find_config
from mmseg_rpcc.models import RefineNetLWHead

import pytest
import torch
from mmengine.config import Config
from mmseg.registry import MODELS

from tests.helpers import assert_matches_reference, reference_weights


@pytest.fixture(scope='module')
def paper_model():
    return MODELS.build(Config.fromfile(find_config('refinenet-lw_r101')).model)


def our_key(key):
    """Translate a key of FIFO's checkpoints, which count levels from the deepest."""
    layers = {
        r'p_ims1d2_outl(\d)_dimred': 'reduce',
        r'adapt_stage(\d)_b2_joint_varout_dimred': 'adapt',
        r'mflow_conv_g(\d)_b3_joint_varout_dimred': 'pass_on',
        **{rf'mflow_conv_g(\d)_pool\.0\.{n + 1}_outvar': f'pool.convs.{n}' for n in range(4)},
    }
    for pattern, layer in layers.items():
        if found := re.match(pattern, key):
            return f'decode_head.levels.{4 - int(found[1])}.{layer}.weight'
    return key.replace('clf_conv', 'decode_head.conv_seg') if 'clf' in key else f'backbone.{key}'


def test_parameter_count_is_the_papers(paper_model):
    assert sum(parameter.numel() for parameter in paper_model.parameters()) == 46_345_043


def test_output_matches_the_authors_network(paper_model, reference):
    weights = reference_weights(reference, 'refinenet_lw101')
    paper_model.load_state_dict({our_key(key): weights[key] for key in weights}, strict=True)
    assert_matches_reference(paper_model, reference, 'refinenet_lw101')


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
