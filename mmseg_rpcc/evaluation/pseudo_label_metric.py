"""How good pseudo-labels would be, on images that have labels (RPCC's Table 1)."""

from __future__ import annotations

import logging
from typing import Any, Mapping, Sequence

import torch
from mmengine.evaluator import BaseMetric
from mmengine.logging import print_log
from mmseg.registry import METRICS, MODELS

from ..datasets.multi_set import SET_NAME
from ..models.logits import per_class
from ..uda.pseudo_labelers import Progress
from .predictions import raw_logits, require_same_classes
from .sets import score_each_set


@METRICS.register_module()
class PseudoLabelMetric(BaseMetric):
    """Scores what pseudo-labellers make of the predictions, in percent.

    ``coverage.<name>`` is the share of labelled pixels that one keeps, and ``precision.<name>`` the
    share of those that are right.

    Args:
        labelers: The config of each pseudo-labeller, by name. One that calibrates itself does so
            on the scored images, as they come.
    """

    def __init__(
        self, labelers: Mapping[str, dict], ignore_index: int = 255, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.labelers = {name: MODELS.build(config) for name, config in labelers.items()}
        self.ignore_index = ignore_index

    def process(self, data_batch: dict, data_samples: Sequence[dict]) -> None:
        for sample in data_samples:
            require_same_classes(sample, self.dataset_meta['classes'])
            logits = per_class(raw_logits(sample['seg_logits']['data'].float())[None])
            truth = sample['gt_sem_seg']['data'].to(logits.device)
            labelled = truth != self.ignore_index
            # As at the end of a run, which is where the scored model stands.
            progress = Progress(len(self.results), max(len(self.results), 1))
            counts = []
            for labeler in self.labelers.values():
                label, weight, _ = labeler.to(logits.device)(
                    logits, torch.ones_like(labelled), progress
                )
                kept = (weight > 0) & labelled
                counts.append(
                    [int(each.sum()) for each in (kept & (label == truth), kept, labelled)]
                )
            self.results.append((sample.get(SET_NAME), counts))

    def compute_metrics(self, results: list) -> dict[str, float]:
        return score_each_set(results, self._score_set)

    def _score_set(self, counts: list) -> dict[str, float]:
        metrics = {}
        for name, (right, kept, labelled) in zip(
            self.labelers, torch.tensor(counts).double().sum(0)
        ):
            if not kept:
                advice = f'{name} keeps no pixel: loosen test_evaluator.labelers.{name}.threshold'
                print_log(advice, 'current', logging.WARNING)
            metrics[f'precision.{name}'] = round(float(100 * right / kept), 2)
            metrics[f'coverage.{name}'] = round(float(100 * kept / labelled), 2)
        return metrics
