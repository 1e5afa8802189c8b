"""Per-class IoU as numbers, which mmseg only prints."""

from __future__ import annotations

import torch
from mmseg.evaluation import IoUMetric
from mmseg.registry import METRICS


@METRICS.register_module()
class ClassIoUMetric(IoUMetric):
    """mmseg's ``IoUMetric``, plus ``IoU.<class>`` in percent; NaN for a class that never occurs."""

    def compute_metrics(self, results: list) -> dict[str, float]:
        metrics = {name: float(value) for name, value in super().compute_metrics(results).items()}
        if not self.format_only:
            for name, iou in zip(self.dataset_meta['classes'], class_iou(results)):
                metrics[f'IoU.{name}'] = round(iou, 2)
        return metrics


def class_iou(areas: list) -> list[float]:
    """Return each class's IoU in percent, from what ``intersect_and_union`` gave for each image."""
    intersection, union = torch.stack([torch.stack(each[:2]) for each in areas]).double().sum(0)
    return (100 * intersection / union).tolist()
