"""mmseg's IoU, by class, by set and by branch."""

from __future__ import annotations

import inspect
from typing import Any, Sequence

import numpy as np
import torch
from mmengine.logging import print_log
from mmseg.evaluation import IoUMetric
from mmseg.registry import METRICS
from prettytable import PrettyTable

from ..datasets.multi_set import SET_NAME
from ..errors import UsageError, require_choice
from ..models.segmentors.three_branch import CHANNELS
from .predictions import require_same_classes
from .sets import score_each_set

_FINAL = 'ensemble'


@METRICS.register_module()
class ClassIoUMetric(IoUMetric):
    """mmseg's ``IoUMetric``, plus ``IoU.<class>`` in percent; NaN for a class that never occurs.

    A model's branches get ``mIoU.<branch>`` and ``IoU.<branch>.<class>``. The sets of a
    ``MultiSetDataset`` are scored apart, as ``<set>/mIoU`` and so on.

    Args:
        subset: Classes whose mean is also given, as ``mIoU.subset``.
        without: The same, by the classes to leave out.
    """

    def __init__(
        self, subset: Sequence[str] = (), without: Sequence[str] = (), **kwargs: Any
    ) -> None:
        # mmseg's metric swallows any option. Its tool passes keep_results.
        known = [*list(inspect.signature(IoUMetric).parameters)[:-1], 'subset', 'without']
        for option in kwargs.keys() - {'keep_results'}:
            require_choice('each option of ClassIoUMetric', option, known)
        super().__init__(**kwargs)
        self.subset, self.without = (
            [names] if isinstance(names, str) else list(names or ()) for names in (subset, without)
        )
        if self.subset and self.without:
            raise UsageError('ClassIoUMetric takes subset or without, but not both')

    def process(self, data_batch: dict, data_samples: Sequence[dict]) -> None:
        classes = self.dataset_meta['classes']
        for name in self.subset + self.without:
            require_choice('each class of the subset', name, classes)
        for sample in data_samples:
            require_same_classes(sample, classes)
            super().process(data_batch, [sample])
            if self.format_only:
                continue
            areas, label = {_FINAL: self.results.pop()}, sample['gt_sem_seg']['data']
            for branch in CHANNELS:
                if f'pred_{branch}' in sample:
                    areas[branch] = self.intersect_and_union(
                        sample[f'pred_{branch}']['data'], label, len(classes), self.ignore_index
                    )
            self.results.append((sample.get(SET_NAME), areas))

    def compute_metrics(self, results: list) -> dict[str, float]:
        if self.format_only:
            return super().compute_metrics(results)
        return score_each_set(results, self._score_set)

    def _score_set(self, results: list[dict]) -> dict[str, float]:
        stock = super().compute_metrics([areas[_FINAL] for areas in results])
        columns = {name: self._scores([areas[name] for areas in results]) for name in results[0]}
        if len(columns) > 1:
            table = PrettyTable(['', *columns], float_format='.2', align='r')
            for row in columns[_FINAL]:
                table.add_row([row, *(scores[row] for scores in columns.values())])
            print_log(f'\n{table}', 'current')
        metrics = {name: round(float(value), 2) for name, value in stock.items()}
        for column, scores in columns.items():
            for row, score in scores.items():
                kind, dot, rest = row.partition('.')
                metrics.setdefault(
                    row if column == _FINAL else f'{kind}.{column}{dot}{rest}', score
                )
        return metrics

    def _scores(self, areas: list) -> dict[str, float]:
        intersection, union = torch.stack([torch.stack(each[:2]) for each in areas]).double().sum(0)
        iou = dict(zip(self.dataset_meta['classes'], (100 * intersection / union).tolist()))
        scores = {f'IoU.{name}': score for name, score in iou.items()}
        scores['mIoU'] = float(np.nanmean(list(iou.values())))
        if self.subset or self.without:
            names = self.subset or [name for name in iou if name not in self.without]
            scores['mIoU.subset'] = float(np.nanmean([iou[name] for name in names]))
        return {name: round(score, 2) for name, score in scores.items()}
