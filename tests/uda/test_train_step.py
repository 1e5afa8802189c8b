import copy

from mmseg_rpcc import UsageError
from mmseg_rpcc.engine import BFloat16OptimWrapper
from mmseg_rpcc.uda import Batch
from mmseg_rpcc.uda.head_logits import HeadLogits, training_logits

import pytest
import torch
import torch.nn.functional as F
from mmengine.optim import OptimWrapper
from mmseg.models import EncoderDecoder
from torch import nn

from tests import equations
from tests.helpers import (
    RPCC_LOSSES,
    assert_same,
    build_uda,
    make_batch,
    sgd,
    snapshot,
    tiny_segmentor,
)


def paper_step(model, batch, threshold, beta):
    """Return equation 12 and its gradients, from float64 copies of both networks."""
    student, teacher = (copy.deepcopy(n).double().eval() for n in (model.student, model.teacher))

    def images(stream):
        stack = (torch.stack(batch[stream]['inputs']).double() - 128) / 64
        return F.pad(stack, (0, 32 - stack.shape[3], 0, 32 - stack.shape[2]))

    def logits(network, head, stream):
        coarse = getattr(network, head)(network.backbone(images(stream)))
        return F.interpolate(coarse, (32, 32), mode='bilinear', align_corners=False)

    predicted = logits(teacher, 'decode_head', 'target').detach()
    weight = equations.weight_map(predicted, threshold, beta)
    height, width = batch['target']['inputs'][0].shape[1:]
    weight[:, height:], weight[:, :, width:] = 0, 0
    assert 0.1 < weight.bool().float().mean() < 0.9
    truth = torch.cat([sample.gt_sem_seg.data for sample in batch['source']['data_samples']])
    loss = 0
    for head, share in (('decode_head', 1), ('auxiliary_head', 0.4)):
        if hasattr(student, head):
            supervised = equations.cross_entropy(logits(student, head, 'source'), truth).mean()
            on_target = logits(student, head, 'target'), predicted.argmax(dim=1), weight
            loss = loss + share * equations.total_loss(supervised, *on_target)
    gradients = torch.autograd.grad(loss, list(student.parameters()))
    return loss.item(), torch.cat([gradient.flatten() for gradient in gradients])


def flat(network):
    return torch.cat([parameter.detach().flatten() for parameter in network.parameters()])


@pytest.mark.parametrize('auxiliary', [False, True])
@pytest.mark.parametrize('target_size', [(32, 32), (27, 20)], ids=['full', 'padded'])
@pytest.mark.parametrize(
    ('wrapper', 'tolerance'), [(OptimWrapper, 1e-4), (BFloat16OptimWrapper, 0.15)]
)
def test_a_step_descends_equation_12(auxiliary, target_size, wrapper, tolerance):
    model = build_uda(tiny_segmentor(auxiliary))
    with torch.no_grad():
        model.teacher.decode_head.conv_seg.weight.mul_(10)
    batch = make_batch(target_size=target_size)
    original, before = copy.deepcopy((model, batch)), flat(model.student)
    log = model.train_step(batch, sgd(model, lr=1, wrapper=wrapper))
    loss, gradient = paper_step(*original, float(log['threshold']), beta=0.8)
    assert float(log['loss']) == pytest.approx(loss, rel=tolerance / 10)
    assert (before - flat(model.student) - gradient).norm() / gradient.norm() < tolerance
    assert float(log['kept_share']) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize('accumulate', [1, 3])
def test_the_teacher_follows_optimiser_steps(accumulate):
    model = build_uda(momentum=0.7, batch_norm='both')
    optimizer = sgd(model, accumulative_counts=accumulate)
    expected = {key: value.double() for key, value in snapshot(model.teacher).items()}
    for iteration in range(4 * accumulate):
        model.train().train_step(make_batch(iteration, total=99), optimizer)
        steps, remainder = divmod(iteration + 1, accumulate)
        momentum = 1 if remainder else min(1 - 1 / (steps + 1), 0.7)
        for key, student in model.student.state_dict().items():
            if student.is_floating_point():
                expected[key] = momentum * expected[key] + (1 - momentum) * student.double()
                torch.testing.assert_close(model.teacher.state_dict()[key], expected[key].float())
    assert model.optimizer_steps == 4


def test_accumulating_two_halves_equals_one_whole_batch():
    whole, halves = (build_uda(pseudo_labeler=dict(type='DEPL', threshold=0)) for _ in range(2))
    whole.train_step(make_batch(items=range(4)), sgd(whole))
    optimizer = sgd(halves, accumulative_counts=2)
    for items in ([0, 1], [2, 3]):
        halves.train_step(make_batch(items=items), optimizer)
    torch.testing.assert_close(snapshot(halves.student), snapshot(whole.student))
    torch.testing.assert_close(snapshot(halves.teacher), snapshot(whole.teacher))


def test_clipping_bounds_the_sum_of_all_passes():
    model = build_uda()
    before = flat(model.student)
    model.train_step(make_batch(), sgd(model, lr=1, clip_grad=dict(max_norm=0.01)))
    assert (flat(model.student) - before).norm() == pytest.approx(0.01, rel=1e-3)


@pytest.mark.skipif(not hasattr(torch.amp, 'GradScaler'), reason='no loss scaling on a CPU')
@pytest.mark.parametrize('overflow', [False, True])
def test_loss_scaling_covers_every_pass_and_a_skipped_step_moves_nothing(overflow, monkeypatch):
    from mmengine.optim.optimizer import amp_optimizer_wrapper as amp

    monkeypatch.setattr(amp, 'is_cuda_available', lambda: True)
    monkeypatch.setattr(amp.AmpOptimWrapper, 'optim_context', OptimWrapper.optim_context)
    plain, scaled = build_uda(), build_uda()
    optimizer = sgd(scaled, wrapper=amp.AmpOptimWrapper)
    optimizer.loss_scaler = torch.amp.GradScaler('cpu', float('inf') if overflow else 1024)
    scaled.train_step(make_batch(), optimizer)
    if not overflow:
        plain.train_step(make_batch(), sgd(plain))
    torch.testing.assert_close(snapshot(scaled.teacher), snapshot(plain.teacher))
    assert scaled.optimizer_steps == plain.optimizer_steps


def test_each_forward_pass_is_followed_by_its_backward_pass():
    model = build_uda(target_passes=[dict(losses=RPCC_LOSSES)] * 2)
    events = []
    model.student.backbone.register_forward_hook(lambda *_: events.append('forward'))
    model.student.backbone.conv1.weight.register_hook(lambda _: events.append('backward'))
    log = model.train_step(make_batch(), sgd(model))
    assert events == ['forward', 'backward'] * 3
    parts = [value for key, value in log.items() if '.loss' in key]
    assert len(parts) == 5
    assert float(log['loss']) == pytest.approx(float(sum(parts)))


@pytest.mark.parametrize(
    ('policy', 'on_batch'),
    [('frozen', (False, False)), ('student', (True, False)), ('both', (True, True))],
)
def test_batch_norm_policy_and_teacher_dropout(policy, on_batch):
    model = build_uda(tiny_segmentor(dropout=0.5), batch_norm=policy).train()
    assert (model.student.backbone.bn1.training, model.teacher.backbone.bn1.training) == on_batch
    assert model.student.decode_head.levels[1].dropout.training
    assert not model.teacher.decode_head.levels[1].dropout.training
    assert not any(module.training for module in model.eval().modules())


class SourceInstead(nn.Module):
    def forward(self, target, source):
        return source


def test_views_replace_the_batch_that_the_losses_see():
    passes = [dict(views=[dict(type=SourceInstead)], losses=[dict(type='DEPLLoss')])]
    model = build_uda(target_passes=passes)
    log = model.train_step(make_batch(), sgd(model))
    assert float(log['target.decode.loss_depl']) == pytest.approx(float(log['decode.loss_ce']))


class WithDetail(EncoderDecoder):
    """Has a second output, on part of the crop."""


@training_logits.register(WithDetail)
def _(segmentor, images):
    whole = next(training_logits.dispatch(EncoderDecoder)(segmentor, images))
    yield whole
    yield HeadLogits('detail', whole.logits[..., 8:16, 4:], 0.1, (slice(8, 16), slice(4, None)))


def test_labels_and_weights_reach_an_output_on_part_of_the_crop():
    model = build_uda(tiny_segmentor(type=WithDetail)).eval()
    images, label = torch.randn(2, 3, 32, 32), torch.randint(4, (2, 32, 32))
    batch = Batch(images, label, torch.rand(2, 32, 32), torch.ones_like(label).bool())
    logits = next(training_logits(model.student, images)).logits.detach().double()
    expected = equations.depl_loss(*(each[..., 8:16, 4:] for each in (logits, label, batch.weight)))
    losses = model.target_passes[0](model.student, batch, batch)
    assert losses['detail.loss_depl'].item() == pytest.approx(0.1 * expected.item(), rel=1e-5)


DEPL, CONFIDENCE = dict(type='DEPL'), dict(type='ConfidenceLabeler', threshold=0.27)
CE, RCC = dict(type='DEPLLoss'), dict(type='RCCLoss')
TABLE_5 = [
    (CONFIDENCE, [CE]),
    (None, [dict(RCC, reliable_only=False)]),
    (DEPL, [CE]),
    (CONFIDENCE, [CE, RCC]),
    (dict(DEPL, beta=1), [CE, RCC]),
    (DEPL, [CE, dict(RCC, reliable_only=False)]),
    (DEPL, [CE, dict(RCC, normalize=False)]),
    (DEPL, [CE, RCC]),
]


def test_each_row_of_table_5_takes_a_step_of_its_own():
    students = []
    for labeler, losses in TABLE_5:
        model = build_uda(pseudo_labeler=labeler, target_passes=[dict(losses=losses)])
        model.train_step(make_batch(), sgd(model))
        students.append(flat(model.student))
    assert torch.pdist(torch.stack(students)).min() > 1e-6


@pytest.mark.parametrize(('total', 'stops_at'), [(1000, 20), (3, 3)])
def test_a_run_that_keeps_nothing_stops_with_a_threshold(total, stops_at):
    model = build_uda(pseudo_labeler=dict(type='DEPL', threshold=-15))
    optimizer = sgd(model)
    for step in range(stops_at - 1):
        assert model.train_step(make_batch(step, total), optimizer)['kept_share'] == 0
    before = snapshot(model.student)
    with pytest.raises(UsageError, match=r'nothing is being adapted.*threshold=-1\.\d+ would'):
        model.train_step(make_batch(stops_at - 1, total), optimizer)
    assert_same(snapshot(model.student), before)


def test_a_trickle_of_pixels_stops_a_run_too():
    model = build_uda(pseudo_labeler=dict(type='DEPL', keep=0.004, momentum=0), patience=5)
    for step in range(4):
        assert model.train_step(make_batch(step), sgd(model, lr=0))['kept_share'] > 0
    with pytest.raises(UsageError, match=r'kept 0\.[1-9]\d%'):
        model.train_step(make_batch(4), sgd(model))


def test_occasional_empty_batches_do_not_stop_a_run():
    model = build_uda(patience=2)
    for step in range(6):
        model.pseudo_labeler.threshold = None if step % 2 else -15
        log = model.train_step(make_batch(step), sgd(model, lr=1e-3))
        assert bool(log['kept_share']) == bool(step % 2)


def test_a_diverged_run_is_not_blamed_on_the_threshold():
    model = build_uda(patience=1)
    model.teacher.decode_head.conv_seg.bias.fill_(float('nan'))
    with pytest.raises(UsageError, match='diverged'):
        model.train_step(make_batch(), sgd(model))
