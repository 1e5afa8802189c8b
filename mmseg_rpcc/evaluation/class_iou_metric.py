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
            intersection, union = torch.stack([torch.stack(areas[:2]) for areas in results]).sum(0)
            for name, iou in zip(self.dataset_meta['classes'], intersection / union):
                metrics[f'IoU.{name}'] = round(100 * float(iou), 2)
        return metrics
