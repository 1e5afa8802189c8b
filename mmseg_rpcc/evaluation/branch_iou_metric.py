"""IoU of an ensemble and of each of its branches, over all classes and over a few."""

from __future__ import annotations

from typing import Any, Sequence

import numpy as np
import torch
from mmengine.logging import print_log
from mmseg.registry import METRICS
from prettytable import PrettyTable

from ..errors import UsageError
from ..models.segmentors.three_branch import CHANNELS
from .class_iou_metric import ClassIoUMetric, class_iou


@METRICS.register_module()
class BranchIoUMetric(ClassIoUMetric):
    """``ClassIoUMetric`` for the prediction, plus ``mIoU.<branch>`` and ``IoU.<branch>.<class>``.

    Args:
        subset: Classes whose mean is also given, as ``mIoU.subset`` and ``mIoU.<branch>.subset``.
    """

    def __init__(self, subset: Sequence[str] = (), **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.subset = [subset] if isinstance(subset, str) else list(subset)

    def process(self, data_batch: dict, data_samples: Sequence[dict]) -> None:
        classes = self.dataset_meta['classes']
        if not set(self.subset) <= set(classes):
            raise UsageError(f'the subset {self.subset} is not among the classes {list(classes)}')
        for sample in data_samples:
            super().process(data_batch, [sample])
            if not self.format_only:
                self.results[-1] = (self.results[-1], self._branch_areas(sample, len(classes)))

    def compute_metrics(self, results: list) -> dict[str, float]:
        metrics = super().compute_metrics([final for final, _ in results])
        if self.format_only:
            return metrics
        columns = {'ensemble': self._scores([final for final, _ in results])}
        for branch in results[0][1]:
            columns[branch] = self._scores([branches[branch] for _, branches in results])
        table = PrettyTable(['IoU', *columns], float_format='.2', align='r')
        for row in columns['ensemble']:
            table.add_row([row, *(scores[row] for scores in columns.values())])
        print_log(f'\n{table}', 'current')
        for column, scores in columns.items():
            for row, score in scores.items():
                kind, dot, rest = row.partition('.')
                metrics[row if column == 'ensemble' else f'{kind}.{column}{dot}{rest}'] = score
        return metrics

    def _branch_areas(self, sample: dict, classes: int) -> dict[str, tuple[torch.Tensor, ...]]:
        label = sample['gt_sem_seg']['data']
        return {
            branch: self.intersect_and_union(
                sample[f'pred_{branch}']['data'], label, classes, self.ignore_index
            )
            for branch in CHANNELS
            if f'pred_{branch}' in sample
        }

    def _scores(self, areas: list) -> dict[str, float]:
        iou = dict(zip(self.dataset_meta['classes'], class_iou(areas)))
        scores = {f'IoU.{name}': score for name, score in iou.items()}
        scores['mIoU'] = float(np.nanmean(list(iou.values())))
        if self.subset:
            scores['mIoU.subset'] = float(np.nanmean([iou[name] for name in self.subset]))
        return {name: round(score, 2) for name, score in scores.items()}
