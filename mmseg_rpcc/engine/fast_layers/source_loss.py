"""A head's own cross-entropy and accuracy, without logits at the labels' size."""

from __future__ import annotations

from typing import Any

import torch
import torch.nn.functional as F
from mmseg.models.decode_heads.decode_head import BaseDecodeHead
from mmseg.models.losses import CrossEntropyLoss
from mmseg.models.losses.cross_entropy_loss import cross_entropy
from torch import Tensor

from ...models.bands import band_sums

# mmseg adds it to each count that it divides by.
_EPS = torch.finfo(torch.float32).eps


def is_plain_cross_entropy(head: Any) -> bool:
    if getattr(type(head), 'loss_by_feat', None) is not BaseDecodeHead.loss_by_feat:
        return False
    loss = head.loss_decode
    return (
        type(loss) is CrossEntropyLoss
        and (loss.cls_criterion, loss.reduction) == (cross_entropy, 'mean')
        and loss.class_weight is None
        and head.sampler is None
    )


def loss_by_feat(head: Any, seg_logits: Tensor, batch_data_samples: list) -> dict[str, Tensor]:
    label, loss = head._stack_batch_gt(batch_data_samples).squeeze(1), head.loss_decode

    def sums(rows: slice, logits: Tensor) -> list[Tensor]:
        truth = label[:, rows]
        losses = F.cross_entropy(logits, truth, ignore_index=head.ignore_index, reduction='none')
        if torch.is_grad_enabled():
            # This is the backward pass, which has no use for the accuracy.
            return [losses.sum()]
        right = (logits.max(dim=1).indices == truth) & (truth != head.ignore_index)
        return [losses.sum(), right.sum()]

    total, right = band_sums(sums, [seg_logits], label.shape[1:], head.align_corners)
    labelled = (label != head.ignore_index).sum() + _EPS
    pixels = labelled if loss.avg_non_ignore else label.numel()
    accuracy = 100 * (right + _EPS) / labelled
    return {loss.loss_name: loss.loss_weight * total / pixels, 'acc_seg': accuracy[None]}
