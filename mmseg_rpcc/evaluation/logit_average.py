"""The test-time augmentation of FIFO and DAEN."""

from __future__ import annotations

import torch
from mmengine.model import BaseTTAModel
from mmengine.structures import PixelData
from mmseg.registry import MODELS
from mmseg.structures import SegDataSample

from .predictions import raw_logits


@MODELS.register_module()
class LogitAverageTTAModel(BaseTTAModel):
    """Averages the views' logits, where mmseg's ``SegTTAModel`` averages their probabilities."""

    def merge_preds(self, data_samples_list: list[list[SegDataSample]]) -> list[SegDataSample]:
        merged = []
        for first, *others in data_samples_list:
            views = [raw_logits(each.seg_logits.data) for each in (first, *others)]
            logits = torch.stack(views).mean(dim=0)
            if len(logits) > 1:
                classes = logits.max(dim=0, keepdim=True).indices
            else:
                logits = logits.sigmoid()
                classes = (logits > self.module.decode_head.threshold).to(logits)
            first.seg_logits, first.pred_sem_seg = PixelData(data=logits), PixelData(data=classes)
            merged.append(first)
        return merged
