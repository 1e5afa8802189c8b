import gc
from functools import partial

from mmseg_rpcc import UsageError, tta
from mmseg_rpcc.tta.methods import METHODS, Tent

import pytest
import torch
from mmengine.structures import PixelData
from torch import nn

from tests.helpers import (
    CLASSES,
    as_batch,
    assert_same,
    build_lively,
    build_uda,
    frames,
    snapshot,
    tiny_segmentor,
    tiny_three_branch,
)

Adapter = partial(tta.Adapter, precision='float32')
UNTRAINED = ('BatchStatistics', 'SteadyTTA')
every_method = pytest.mark.parametrize('method', METHODS)


@pytest.fixture(scope='module')
def model():
    return build_lively(tiny_three_branch())


def predict(adapter, images):
    return [sample.seg_logits.data for sample in adapter.step(as_batch(images))]


def assert_equal(first, second):
    torch.testing.assert_close(first, second, rtol=0, atol=0)


def changed_parameters(adapter, model):
    adapted = adapter.adapted().state_dict()
    return {key for key, each in model.named_parameters() if not torch.equal(each, adapted[key])}


def norm_parameters(model, kind):
    layers = [name for name, layer in model.named_modules() if isinstance(layer, kind)]
    return {f'{name}.{part}' for name in layers for part in ('weight', 'bias')}


@every_method
def test_only_scales_and_shifts_change_and_only_in_a_copy(method, model):
    before, generator = snapshot(model), torch.get_rng_state()
    adapter = Adapter(model, method, lr=0.1)
    for step in range(2):
        predict(adapter, frames(step))
    norms = norm_parameters(model, nn.BatchNorm2d)
    changed = changed_parameters(adapter, model)
    if method == 'CoTTA':
        assert changed > norms
    elif method in ('XMUDA', 'XMUDAPL', 'MMTTA'):
        assert changed == {key for key in norms if 'interaction' not in key}
    else:
        assert changed == (set() if method in UNTRAINED else norms)
    assert_same(snapshot(model), before)
    assert all(each.requires_grad and each.grad is None for each in model.parameters())
    assert torch.equal(torch.get_rng_state(), generator)


@every_method
def test_state_carries_over_until_reset(method, model):
    adapter = Adapter(model, method, lr=0.1)
    runs = []
    for _ in range(2):
        runs.append([predict(adapter, frames(0, count=1))[0] for _ in range(3)])
        adapter.reset()
    assert_equal(*runs)
    assert torch.equal(runs[0][0], runs[0][2]) == (method in UNTRAINED)


@every_method
def test_with_reset_a_batch_learns_from_itself_alone(method, model):
    adapter = Adapter(model, method, lr=0.1, reset=True)
    first = predict(adapter, frames(0))
    predict(adapter, frames(1))
    assert_equal(predict(adapter, frames(0)), first)
    before_its_update = predict(Adapter(model, method, lr=0.1), frames(0))
    assert torch.equal(first[0], before_its_update[0]) == (method in UNTRAINED)


def test_a_batch_costs_one_forward_pass(model):
    adapter, calls = Adapter(model, 'NightTTA'), []
    adapter.network.segmentor.ensemble.register_forward_hook(lambda *_: calls.append(1))
    predict(adapter, frames(0, count=5))
    assert len(calls) == 1


@every_method
def test_labels_change_nothing_and_reach_the_metric(method, model):
    labelled = as_batch(frames(0))
    for sample in labelled['data_samples']:
        sample.gt_sem_seg = PixelData(data=torch.randint(CLASSES, (1, 24, 32)))
    with_labels, without = Adapter(model, method, lr=0.1), Adapter(model, method, lr=0.1)
    outputs = with_labels.step(labelled)
    assert_equal([each.seg_logits.data for each in outputs], predict(without, frames(0)))
    assert_same(with_labels.adapted().state_dict(), without.adapted().state_dict())
    assert_equal(outputs[1].gt_sem_seg.data, labelled['data_samples'][1].gt_sem_seg.data)


def broken_frames():
    good = frames(9, count=1)[0].float()
    yield from (torch.full_like(good, level) for level in (0, 255, 90, torch.nan))
    # Black and video black, with sensor noise.
    yield from (good % 3, 14 + good % 5, 2 + (good - 100) / 40)
    for value in (torch.nan, torch.inf, -torch.inf, 1e30):
        yield good.clone().index_put_(tuple(torch.tensor([[3], [5], [7]])), torch.tensor(value))
    for camera, level in ((slice(0, 3), 0), (3, 255)):
        frame = good.clone()
        frame[camera] = level
        yield frame


@every_method
def test_broken_frames_change_neither_their_batch_nor_later_ones(method, model):
    clean, troubled = Adapter(model, method, lr=0.1), Adapter(model, method, lr=0.1)
    broken = list(broken_frames())
    for step in range(3):
        first, second = frames(step)
        predict(troubled, broken[step : step + 1])
        outputs = predict(troubled, [first, *broken, second])
        assert_equal([outputs[0], outputs[-1]], predict(clean, [first, second]))
        assert all(each.isfinite().all() for each in outputs)
    assert_same(troubled.adapted().state_dict(), clean.adapted().state_dict())
    assert troubled.frames_used == 6


def test_a_camera_that_the_model_does_not_read_may_be_black():
    adapter = Adapter(build_lively(tiny_three_branch(branches=['thermal'])), 'NightTTA')
    (frame,) = frames(0, count=1)
    frame[:3] = 0
    predict(adapter, [frame])
    assert adapter.frames_used == 1


def test_raw_thermal_of_a_narrow_range_is_not_blank(model):
    adapter, frame = Adapter(model, 'Tent'), frames(0, count=1)[0].float()
    frame[3] = (21000 + frame[3]) / 257
    predict(adapter, [frame])
    assert adapter.frames_used == 1


def test_a_stream_of_nothing_but_blank_frames_stops_with_the_cause(model):
    adapter, blank = Adapter(model, 'Tent'), frames(0, count=150, size=(8, 8))
    for frame in blank:
        frame[3] = 255
    predict(adapter, blank)
    with pytest.raises(UsageError, match='0 of 150 frames'):
        adapter.adapted()
    with pytest.raises(UsageError, match='its thermal image is blank'):
        predict(adapter, blank)


def test_sliding_windows_share_their_statistics():
    model, (image,) = build_lively(ordinary_models()['sliding']), frames(0, 1, (16, 40), 3)
    image[..., 20:] //= 8
    sliding = Adapter(model, 'BatchStatistics')
    whole = Adapter(build_lively(tiny_segmentor()), 'BatchStatistics')
    windows = predict(whole, [image[..., left : left + 16] for left in (0, 12, 24)])
    torch.testing.assert_close(predict(sliding, [image])[0][..., :12], windows[0][..., :12])
    torch.testing.assert_close(sliding.adapted().state_dict(), whole.adapted().state_dict())


def test_cottas_views_have_sizes_that_a_strict_backbone_takes():
    backbone = dict(type='UNet', base_channels=4)
    head = dict(type='FCNHead', in_channels=4, channels=4, num_classes=CLASSES)
    model = build_lively(tiny_segmentor(backbone=backbone, decode_head=head))
    adapter = Adapter(model, 'CoTTA', threshold=1)
    predict(adapter, frames(0, 1, (48, 80), 3))
    assert adapter.frames_used == 1


def test_a_non_finite_gradient_is_never_applied(model):
    class Unlucky(Tent):
        factors = iter([torch.nan, 1.0])

        def loss(self, logits):
            return super().loss(logits) * next(self.factors)

    unlucky, plain = Adapter(model, Unlucky, lr=0.1), Adapter(model, Tent, lr=0.1)
    predict(unlucky, frames(0))
    assert_equal(predict(unlucky, frames(1)), predict(plain, frames(1)))
    assert_equal(unlucky.network.statistics.mean, plain.network.statistics.mean)
    assert_equal(unlucky.network.parameters, plain.network.parameters)


def test_a_batch_of_mixed_sizes_keeps_its_order(model):
    images = [*frames(0, 1), *frames(1, 1, (9, 40)), *frames(2, 1)]
    outputs = predict(Adapter(model, 'NightTTA'), images)
    assert [each.shape[1:] for each in outputs] == [each.shape[1:] for each in images]
    assert_equal(outputs[::2], predict(Adapter(model, 'NightTTA'), images[::2]))


def ordinary_models():
    head = dict(in_channels=8, channels=4, num_classes=CLASSES, norm_cfg=dict(type='SyncBN'))
    padded = tiny_segmentor()
    padded.data_preprocessor.test_cfg = dict(size_divisor=20)
    return dict(
        pooled=tiny_segmentor(decode_head=dict(head, type='PSPHead')),
        binary=tiny_segmentor(
            decode_head=dict(head, type='FCNHead', num_classes=2, out_channels=1)
        ),
        sliding=tiny_segmentor(test_cfg=dict(mode='slide', crop_size=(16, 16), stride=(12, 12))),
        padded=padded,
    )


@pytest.mark.parametrize('name', ordinary_models())
def test_ordinary_models_predict_as_they_would_and_adapt_at_batch_one(name):
    model, images = build_lively(ordinary_models()[name]), frames(0, 1, channels=3)
    (expected,) = model.test_step(as_batch(images))
    (ours,) = Adapter(model, 'Tent', source_weight=1).step(as_batch(images))
    torch.testing.assert_close(ours.seg_logits.data, expected.seg_logits.data)
    assert torch.equal(ours.pred_sem_seg.data, expected.pred_sem_seg.data)
    for method in ('BatchStatistics', 'Tent', 'CoTTA'):
        adapter = Adapter(model, method, lr=0.1)
        predict(adapter, images)
        assert adapter.frames_used == 1


def test_a_self_trained_model_adapts_its_scored_network():
    wrapper = build_uda(scored='teacher')
    adapter = Adapter(wrapper, 'Tent')
    predict(adapter, frames(0, channels=3))
    changed = changed_parameters(adapter, wrapper.teacher)
    assert changed == norm_parameters(wrapper.teacher, nn.BatchNorm2d)


def layer_norm_model():
    backbone = dict(type='MixVisionTransformer', embed_dims=4, num_stages=2, num_layers=[1, 1])
    backbone.update(num_heads=[1, 2], out_indices=(0, 1), drop_path_rate=0.5)
    backbone.update(patch_sizes=[7, 3], strides=[4, 2], sr_ratios=[2, 1])
    return build_lively(tiny_segmentor(backbone=backbone))


def test_tent_and_cotta_adapt_a_layer_norm_model():
    model = layer_norm_model()
    tent, cotta = Adapter(model, 'Tent'), Adapter(model, 'CoTTA', lr=0.1, threshold=1)
    for adapter in (tent, cotta):
        predict(adapter, frames(0, size=(48, 48), channels=3))
    assert changed_parameters(tent, model) == norm_parameters(model, nn.LayerNorm)
    assert changed_parameters(cotta, model) > norm_parameters(model, nn.LayerNorm)


def test_nothing_to_adapt_and_wrong_options_are_errors(model):
    no_scales = tiny_segmentor()
    no_scales.backbone.norm_cfg = dict(type='BN', affine=False)
    silent = dict(branch_entropy_weight=0, ensemble_entropy_weight=0)
    alone = build_lively(tiny_three_branch(branches=['interaction']))
    for network, method, options, message in (
        (layer_norm_model(), 'BatchStatistics', {}, 'would adapt nothing'),
        (model, 'BatchStatistics', dict(source_weight=1), 'would adapt nothing'),
        (build_lively(no_scales), 'Tent', {}, 'would adapt nothing'),
        (model, 'NightTTA', dict(silent, kl_weight=0), 'would learn nothing'),
        (alone, 'NightTTA', silent, 'would learn nothing'),
        (model, 'XMUDA', dict(kl_weight=0), 'would learn nothing'),
        (model, 'Tent', dict(lr=0), 'nothing is learnt'),
        (layer_norm_model(), 'NightTTA', {}, 'needs a ThreeBranchSegmentor'),
        (alone, 'MMTTA', {}, 'a colour and a thermal'),
        (nn.Conv2d(3, 3, 1), 'Tent', {}, 'Conv2d cannot be adapted'),
        (model, 'NightTTA', dict(kl_wieght=2), "kl_weight.*got 'kl_wieght'"),
        (model, 'tent', {}, 'NightTTA, BatchStatistics, Tent'),
        (model, 'Tent', dict(lr=0.1, optimizer=dict(lr=0.2)), 'give only one'),
        (model, 'CoTTA', dict(momentum=99), 'between 0 and 1'),
    ):
        with pytest.raises(UsageError, match=message):
            Adapter(network, method, **options)


@pytest.mark.parametrize('context', [torch.no_grad, torch.inference_mode])
def test_it_learns_whatever_the_callers_gradient_mode(context, model):
    plain = Adapter(model, 'NightTTA')
    predict(plain, frames(0))
    with context():
        adapter = Adapter(model, 'NightTTA')
        predict(adapter, frames(0))
    assert_same(adapter.adapted().state_dict(), plain.adapted().state_dict())


@every_method
def test_bfloat16_stays_close_to_float32(method, model):
    half, full = (Adapter(model, method, precision=each) for each in ('bfloat16', 'float32'))
    ours, expected = predict(half, frames(0))[0], predict(full, frames(0))[0]
    assert 0 < (ours - expected).norm() / expected.norm() < 0.1


@pytest.mark.parametrize('method', ['NightTTA', 'CoTTA', 'MMTTA'])
def test_no_tensor_is_kept_from_frame_to_frame(method, model):
    adapter, counts = Adapter(model, method), []
    for step in range(8):
        predict(adapter, frames(step, count=1))
        if step in (2, 7):
            gc.collect()
            counts.append(sum(type(each) is torch.Tensor for each in gc.get_objects()))
    assert counts[0] == counts[1]
    assert not any(each.grad_fn for each in adapter.network.statistics.mean)


@pytest.mark.skipif(not torch.cuda.is_available(), reason='needs a GPU')
@every_method
def test_a_gpu_gives_what_a_cpu_does(method, model):
    on_gpu = Adapter(build_lively(tiny_three_branch()).cuda(), method)
    on_cpu = Adapter(model, method)
    for step in range(2):
        ours, expected = predict(on_gpu, frames(step))[0], predict(on_cpu, frames(step))[0]
        assert (ours.cpu() - expected).norm() / expected.norm() < 0.02
