from mmseg_rpcc import find_config
from mmseg_rpcc.models import DiceCrossEntropyLoss, FEANetEncoder

import pytest
import torch
import torch.nn.functional as F
from mmengine.config import Config
from mmengine.structures import PixelData
from mmseg.models.backbones import ResNet
from mmseg.structures import SegDataSample

from tests import night_equations as equations
from tests.helpers import build_lively


def feanet_config():
    """FEANet itself: the interaction branch alone, with a sum in place of CMSA."""
    config = Config.fromfile(find_config('three-branch_feanet-r152')).model
    config.update(branches=['interaction'], fusion=None)
    return config


def test_a_single_encoder_is_a_resnet_with_a_gate_after_the_stem_and_each_layer():
    options = dict(depth=18, stem_channels=16, base_channels=16)
    encoder, resnet = FEANetEncoder(**options).double(), ResNet(**options).double()
    assert not resnet.load_state_dict(encoder.state_dict(), strict=False).missing_keys

    def feam(gate, x):
        peaks = F.adaptive_max_pool2d(x, 1)
        x = x * torch.sigmoid(
            F.conv2d(F.conv2d(peaks, gate.squeeze.weight).relu(), gate.expand.weight)
        )
        peaks = x.max(dim=1, keepdim=True).values
        return x * torch.sigmoid(F.conv2d(peaks, gate.locate.weight, padding=3))

    for gate, name in zip(encoder.gates, ['relu', *resnet.res_layers]):
        getattr(resnet, name).register_forward_hook(lambda _, __, x, gate=gate: feam(gate, x))
    images = torch.randn(2, 3, 40, 64, dtype=torch.float64)
    torch.testing.assert_close(encoder(images), resnet(images))


@pytest.mark.parametrize('size', [(64, 96), (33, 95), (7, 50)])
def test_sides_that_do_not_divide_by_32_are_cut_and_not_stretched(size):
    config = feanet_config()
    config.backbone.update(depth=18, stem_channels=8, base_channels=8, init_cfg=None)
    config.decode_head.update(in_channels=64)
    model = build_lively(config)
    images, branch = torch.rand(2, 4, *size), model.branches['interaction']
    expected = branch(images, mode='tensor')[..., : size[0], : size[1]]
    torch.testing.assert_close(model(images, mode='tensor'), expected)
    label = torch.randint(9, (2, *size))
    samples = [SegDataSample(gt_sem_seg=PixelData(data=each[None])) for each in label]
    loss = model(images, samples, mode='loss')['interaction.decode.loss_dice_ce']
    torch.testing.assert_close(loss, equations.dice_cross_entropy(expected, label))


@pytest.mark.parametrize('seed', range(6))
def test_the_loss_is_half_dice_and_half_smoothed_cross_entropy(seed):
    (logits,) = equations.random_logits(seed, 1)
    torch.manual_seed(seed)
    # The last class is absent from every other case.
    label = torch.randint(logits.shape[1] - seed % 2, logits[:, 0].shape)
    label[torch.rand(label.shape) < 0.2] = 255
    expected = equations.dice_cross_entropy(logits, label)
    equations.assert_same_with_gradients(DiceCrossEntropyLoss()(logits, label), expected, [logits])


def test_a_crop_without_labels_has_no_loss():
    assert DiceCrossEntropyLoss()(torch.randn(1, 3, 4, 4), torch.full((1, 4, 4), 255)) == 0
