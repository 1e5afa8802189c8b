from mmseg_rpcc import UsageError
from mmseg_rpcc.apis import load_config
from mmseg_rpcc.apis.recipe import adaptation_settings
from mmseg_rpcc.uda import Batch
from mmseg_rpcc.uda.views import BalanceClasses, MeasuredRestyle

import numpy as np
import pytest
import torch

from tests.helpers import (
    CLASSES,
    SOURCE,
    assert_same,
    build_lively,
    build_uda,
    make_batch,
    sgd,
    snapshot,
    tiny_segmentor,
)


def attached(view):
    view.attach(build_lively(tiny_segmentor()))
    return view


def batch_of(view, rgb, valid=None):
    valid = torch.ones_like(rgb[:, 0], dtype=torch.bool) if valid is None else valid
    return Batch(view.from_rgb(rgb), None, valid.float(), valid)


def steady(**options):
    return build_uda(**{**load_config('steady').steady.to_dict(), **options})


@pytest.mark.parametrize('seed', range(4))
def test_one_cell_maps_the_mean_and_the_contrast_over_all_batches(seed):
    torch.manual_seed(seed)
    view = attached(MeasuredRestyle(grid=(1, 1), probability=1))
    sources, targets = torch.rand(2, 2, 3, 9, 11), 0.3 + 0.4 * torch.rand(2, 2, 3, 7, 5) ** 2
    for source, target in zip(sources, targets):
        ours = view.to_rgb(view(batch_of(view, source), batch_of(view, target)).images)
    (mean, spread), (wanted_mean, wanted_spread) = (
        [
            np.average(statistic(each.double().numpy(), (3, 4)).mean(1), 0, [0.999, 1])[
                :, None, None
            ]
            for statistic in (np.mean, np.std)
        ]
        for each in (sources, targets)
    )
    gain = (wanted_spread + 0.002) / (spread + 0.002)
    np.testing.assert_allclose(ours, (sources[1].numpy() - mean) * gain + wanted_mean, atol=1e-5)


def test_a_shift_that_depends_on_the_row_is_learnt_from_other_images():
    torch.manual_seed(0)
    view, veil = attached(MeasuredRestyle(probability=1)), torch.linspace(0.2, 1, 48)[:, None]
    for _ in range(10):
        source, scene = torch.rand(2, 4, 3, 48, 48)
        ours = view(batch_of(view, source), batch_of(view, scene * veil + 0.8 * (1 - veil)))
    assert (view.to_rgb(ours.images) - (source * veil + 0.8 * (1 - veil))).abs().mean() < 0.015


def test_alike_domains_padding_and_bad_values_change_nothing():
    view, rgb = attached(MeasuredRestyle(probability=1)), torch.rand(2, 3, 24, 24)
    valid = torch.ones(2, 24, 24, dtype=torch.bool)
    valid[:, 14:] = False
    source = batch_of(view, rgb, valid)
    view(
        source._replace(images=source.images * torch.nan, valid=~valid & valid),
        source._replace(valid=~valid & valid),
    )
    ours = view(source, batch_of(view, rgb * valid[:, None], valid))
    torch.testing.assert_close(ours.images, source.images, atol=1e-4, rtol=0)


@pytest.mark.parametrize('seed', range(4))
def test_class_weights_follow_the_counted_shares_and_average_one(seed):
    torch.manual_seed(seed)
    view, power = attached(BalanceClasses(power=0.25 * (seed + 1))), 0.25 * (seed + 1)
    label = (CLASSES * torch.rand(2, 60, 60) ** 3).long()
    label[:, :9] = 255
    weight = 0.5 * (label != 255)
    ours = view(Batch(None, label, weight, label != 255), None).weight
    counts = 0.995 + np.bincount(label[label != 255], minlength=CLASSES)
    shares = counts / counts.sum()
    factors = (shares + 0.02 / CLASSES) ** -power
    expected = 0.5 * factors[label[:, 9:]] / (factors * shares).sum()
    np.testing.assert_allclose(ours[:, 9:], expected, rtol=1e-5)
    assert not ours[:, :9].any()
    assert ours[:, 9:].mean() == pytest.approx(0.5, rel=0.01)


def test_a_source_pass_with_losses_is_the_segmentors_own_when_weights_are_even():
    logs = []
    for losses in ([], [dict(type='DEPLLoss', loss_name='loss_ce')]):
        model = build_uda(source_passes=[dict(losses=losses)])
        logs.append(model.train_step(make_batch(), sgd(model))['decode.loss_ce'])
    torch.testing.assert_close(*logs)


def test_both_kinds_of_pass_see_the_restyled_source():
    model, seen = steady(source_views=[dict(type='MeasuredRestyle', probability=1)]), []
    model.source_views[0].register_forward_hook(lambda _, x, y: seen.append(y.images))
    model.source_passes[0].register_forward_pre_hook(lambda _, x: seen.append(x[1].images))
    model.target_passes[0].register_forward_pre_hook(lambda _, x: seen.append(x[2].images))
    model.train_step(make_batch(), sgd(model))
    assert seen[0] is seen[1] is seen[2]


def test_a_resume_keeps_the_measurements_and_a_new_run_forgets_them():
    first, resumed, restarted, fresh = (steady() for _ in range(4))
    first.train_step(make_batch(0, items=[5, 6]), sgd(first, lr=0))
    for model, step in ((resumed, 1), (restarted, 0), (first, 1), (fresh, 0)):
        if model in (resumed, restarted):
            model.load_state_dict(snapshot(first))
        torch.manual_seed(0)
        model.train_step(make_batch(step), sgd(model))
    assert_same(snapshot(resumed), snapshot(first))
    assert_same(snapshot(restarted), snapshot(fresh))


def test_settings_that_would_do_nothing_are_refused():
    for views in ([], [dict(type='BalanceClasses')]):
        with pytest.raises(UsageError, match='nothing would be adapted'):
            steady(source_views=views, target_passes=[], pseudo_labeler=None)
    model = steady(source_passes=[dict(views=[dict(type='BalanceClasses')])])
    with pytest.raises(UsageError, match='unless its source pass has losses'):
        model.train_step(make_batch(), sgd(model))


@pytest.mark.parametrize('size', [(24, 48), (40, 40)])
def test_target_crops_may_have_another_size(size):
    model, batch, seen = steady(), make_batch(target_size=size), []
    batch['target']['crop_size'] = size
    model.target_passes[0].views[0].register_forward_hook(lambda _, x, y: seen.extend([*x, y]))
    assert model.train_step(batch, sgd(model))['loss'].isfinite()
    target, source, mixed = (each.images for each in seen)
    pasted = (mixed != target).any(dim=1, keepdim=True).expand_as(mixed)
    assert 0.3 < pasted[..., :24, :32].float().mean() < 0.7
    assert torch.equal(mixed[pasted], source[..., : size[0], :][pasted[..., :32, :32]])


@pytest.mark.parametrize('void', [0, CLASSES, 250, 255])
def test_the_sources_void_teaches_nothing_whatever_its_value(void):
    segmentor, batch = tiny_segmentor(), make_batch()
    segmentor.decode_head.ignore_index = segmentor.data_preprocessor.seg_pad_val = void
    for sample in batch['source']['data_samples']:
        sample.gt_sem_seg.data[:] = void
    model = steady(segmentor=segmentor)
    log = model.train_step(batch, sgd(model))
    assert log['decode.loss_ce'] == 0
    assert log['loss'].isfinite()


@pytest.mark.parametrize(('channels', 'normalised'), [(1, False), (1, True), (4, False)])
def test_images_may_have_other_channels_than_three(channels, normalised):
    segmentor = tiny_segmentor()
    segmentor.backbone.in_channels = channels
    statistics = [99.0] * channels if normalised else None
    segmentor.data_preprocessor.update(mean=statistics, std=statistics)
    model = steady(segmentor=segmentor)
    for step in range(3):
        batch = make_batch(step)
        for domain in (batch['source'], batch['target']):
            domain['inputs'] = [each[[0, 1, 2, 0][:channels]] for each in domain['inputs']]
        assert model.train_step(batch, sgd(model, lr=1e-6))['loss'].isfinite()


@pytest.mark.parametrize(('loss', 'balanced'), [('CrossEntropyLoss', True), ('DiceLoss', False)])
def test_adapt_keeps_a_source_loss_that_is_not_plain_cross_entropy(loss, balanced):
    cfg = load_config(SOURCE, {'model.decode_head.loss_decode': dict(_delete_=True, type=loss)})
    settings = adaptation_settings(cfg, 'steady', build_lively(cfg.model), 'a.pth', 'b', 9, None)
    assert ('source_passes' in settings['model']) == balanced
