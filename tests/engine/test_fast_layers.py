import copy

from mmseg_rpcc.engine.fast_layers import keep_input_gradients_only
from mmseg_rpcc.engine.fast_layers.folding import fold_batch_norm
from mmseg_rpcc.engine.fast_layers.recompute import recomputing
from mmseg_rpcc.engine.layout import use_channels_last
from mmseg_rpcc.models import bands
from mmseg_rpcc.models.norms import batch_norm_layers, scales_and_shifts
from mmseg_rpcc.prediction.predictor import fast_step
from mmseg_rpcc.uda.batch import Batch
from mmseg_rpcc.uda.head_logits import HeadLogits
from mmseg_rpcc.uda.target_pass import TargetPass

import pytest
import torch
import torch.nn.functional as F
from mmengine.structures import PixelData
from mmseg.structures import SegDataSample
from torch import nn

from tests import equations
from tests.helpers import (
    CLASSES,
    DEVICES,
    RPCC_LOSSES,
    as_batch,
    build_lively,
    frames,
    tiny_segmentor,
    tiny_three_branch,
    with_twin,
)
from tests.night_equations import assert_same_with_gradients

AUTO = dict(in_channels='auto', num_classes=CLASSES)
MIT = dict(type='MiT', variant='b0', embed_dims=4, num_layers=[1] * 4, drop_path_rate=0.0)
RESNET = dict(depth=50, stem_channels=4, base_channels=4)
NETWORKS = dict(
    refinenet=tiny_segmentor(auxiliary=True),
    daformer=tiny_segmentor(
        type='AutoEncoderDecoder',
        backbone=MIT,
        decode_head=dict(AUTO, type='DAFormerHead', channels=4, dropout_ratio=0),
    ),
    biased_queries_off=tiny_segmentor(
        type='AutoEncoderDecoder',
        backbone=dict(MIT, qkv_bias=False),
        decode_head=dict(AUTO, type='FCNHead', channels=4, dropout_ratio=0, align_corners=True),
    ),
    feanet=tiny_segmentor(
        type='AutoEncoderDecoder',
        backbone=dict(RESNET, type='FEANetEncoder'),
        decode_head=dict(AUTO, type='FEANetHead'),
    ),
)


@pytest.fixture(autouse=True)
def _several_bands(monkeypatch, everything_is_large):
    monkeypatch.setattr(bands, '_CPU_VALUES', 700)
    monkeypatch.setattr(bands, '_GPU_VALUES', 700)


def samples_of(label):
    return [SegDataSample(gt_sem_seg=PixelData(data=each[None])) for each in label]


@DEVICES
@pytest.mark.parametrize('seed', range(8))
def test_layers_match_torchs_own(seed, device):
    torch.manual_seed(seed)
    height, width, down, across = torch.randint(2, 30, (4,)).tolist()
    layout = [torch.contiguous_format, torch.channels_last][seed % 2]
    # Rounded, so that a window's maximum often ties.
    features = torch.randn(2, 5, height, width, dtype=torch.float64).round()
    features = features.to(device, memory_format=layout).requires_grad_()
    for layer in (
        nn.MaxPool2d(5, 1, 2),
        nn.MaxPool2d(7, 1, 3),
        nn.MaxPool2d(3, 2, 1, ceil_mode=True),
        nn.MaxPool2d((3, 5), 1, (1, 2)),
        nn.Conv2d(5, 5, 3, 1, (down, across), (down, across), 5, seed > 3).double().to(device),
    ):
        stock, fast = with_twin(layer)
        assert 'forward' in vars(fast)
        assert_same_with_gradients(fast(features), stock(features), features)
        with torch.no_grad():
            torch.testing.assert_close(fast(features), stock(features))
            assert fast(features).is_contiguous(memory_format=layout)


@pytest.mark.parametrize('side', [181, 182])
def test_pooling_indices_fit_their_type(side):
    features = torch.randn(1, 1, side, side, requires_grad=True)
    stock, fast = with_twin(nn.MaxPool2d(5, 1, 2))
    assert_same_with_gradients(fast(features), stock(features), features)


@DEVICES
@pytest.mark.parametrize('name', NETWORKS)
def test_a_training_pass_has_the_same_losses_and_gradients(name, device):
    models = with_twin(build_lively(NETWORKS[name]).double().to(device).train())
    use_channels_last(models[1])
    images = torch.randn(2, 3, 70, 65, dtype=torch.float64, device=device)
    label = torch.randint(CLASSES + 1, (2, 70, 65), device=device)
    samples = samples_of(label.masked_fill(label == CLASSES, 255))
    logs = [models[0].parse_losses(models[0].loss(images, samples))]
    with recomputing():
        logs.append(models[1].parse_losses(models[1].loss(images, samples)))
    for loss, _ in logs:
        loss.backward()
    torch.testing.assert_close(*(log for _, log in logs), check_dtype=False, rtol=1e-5, atol=0)
    gradients = ({key: each.grad for key, each in model.named_parameters()} for model in models)
    torch.testing.assert_close(*gradients, rtol=1e-6, atol=1e-9)


def test_a_wholly_ignored_label_gives_no_loss():
    _, fast = with_twin(build_lively(tiny_segmentor()))
    losses = fast.loss(torch.randn(1, 3, 16, 16), samples_of(torch.full((1, 16, 16), 255)))
    assert losses['decode.loss_ce'] == 0


@pytest.mark.parametrize(
    'options',
    [
        dict(loss_decode=dict(type='CrossEntropyLoss', reduction='sum')),
        dict(loss_decode=dict(type='CrossEntropyLoss', use_sigmoid=True)),
        dict(loss_decode=[dict(type='CrossEntropyLoss'), dict(type='DiceLoss')]),
        dict(sampler=dict(type='OHEMPixelSampler', min_kept=10)),
    ],
)
def test_other_source_losses_are_left_to_mmseg(options):
    config = tiny_segmentor()
    config.decode_head.update(options)
    images, samples = torch.randn(1, 3, 16, 16), samples_of(torch.randint(CLASSES, (1, 16, 16)))
    stock, fast = with_twin(build_lively(config))
    torch.testing.assert_close(fast.loss(images, samples), stock.loss(images, samples))


@DEVICES
@pytest.mark.parametrize('seed', range(8))
def test_target_losses_of_coarse_logits_match_the_equations(seed, device):
    torch.manual_seed(seed)
    height, width, rows, columns = torch.randint(1, 40, (4,)).tolist()
    logits = torch.randn(2, 5, rows, columns, dtype=torch.float64, requires_grad=True)
    label = torch.randint(5, (2, height, width))
    weight = torch.rand(label.shape, dtype=torch.float64)
    corners = seed % 2 == 1
    resized = F.interpolate(logits, label.shape[1:], mode='bilinear', align_corners=corners)
    batch = Batch(*(each.to(device) for each in (resized, label, weight, weight > 0)))
    head = HeadLogits('decode', logits.to(device), 1, align_corners=corners)
    ours = sum(TargetPass(RPCC_LOSSES).score(head, batch)).cpu()
    assert_same_with_gradients(ours, equations.total_loss(0, resized, label, weight), logits)


@DEVICES
@pytest.mark.parametrize('half', [False, True])
@pytest.mark.parametrize('name', [*NETWORKS, 'three_branch'])
def test_frozen_convolutions_keep_less_and_pass_the_same_gradients(name, half, device):
    model = build_lively(NETWORKS.get(name) or tiny_three_branch()).requires_grad_(False).to(device)
    for parameter in scales_and_shifts(model):
        parameter.requires_grad_()
    images = torch.randn(2, 3 if name in NETWORKS else 4, 64, 64, device=device)
    gradients, kept = [], []
    for each in with_twin(model, keep_input_gradients_only):
        kept.append([])
        counting = torch.autograd.graph.saved_tensors_hooks(
            lambda tensor: kept[-1].append(tensor.numel()) or tensor, lambda tensor: tensor
        )
        with counting, torch.autocast(device, torch.bfloat16, half):
            loss = each(images).float().square().mean()
        gradients.append(torch.autograd.grad(loss, scales_and_shifts(each), allow_unused=True))
    torch.testing.assert_close(*gradients)
    assert sum(kept[1]) < sum(kept[0])


@pytest.mark.parametrize('name', NETWORKS)
def test_folding_removes_every_batch_norm_and_changes_no_logit(name):
    stock, folded = with_twin(build_lively(NETWORKS[name]).double(), fold_batch_norm)
    images = torch.randn(1, 3, 64, 64, dtype=torch.float64)
    torch.testing.assert_close(folded(images), stock(images))
    assert not batch_norm_layers(folded)


@DEVICES
@pytest.mark.parametrize('name', [*NETWORKS, 'three_branch'])
def test_all_of_predicts_speed_ups_together_keep_the_logits(name, device):
    model = build_lively(NETWORKS.get(name) or tiny_three_branch()).to(device)
    images = frames(0, 1, (64, 96), channels=3 if name in NETWORKS else 4)
    with torch.no_grad():
        stock = model.test_step(as_batch(images))[0].seg_logits.data
    # A GPU's convolutions are in TensorFloat-32.
    for precision, tolerance in dict(
        float32=1e-5 if device == 'cpu' else 1e-2, bfloat16=0.1
    ).items():
        ours = fast_step(copy.deepcopy(model), precision)(as_batch(images))[0].seg_logits.data
        assert ours.dtype == torch.float32
        assert (ours - stock).norm() < tolerance * stock.norm()


def test_class_weights_are_left_to_mmseg():
    config = tiny_segmentor()
    config.decode_head.loss_decode.class_weight = [1.0, 2.0, 3.0, 4.0]
    assert 'loss_by_feat' not in vars(with_twin(build_lively(config))[1].decode_head)
