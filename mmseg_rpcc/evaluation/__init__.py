"""Metrics, and the protocols around them."""

from .class_iou_metric import ClassIoUMetric
from .logit_average import LogitAverageTTAModel
from .pseudo_label_metric import PseudoLabelMetric
from .submission import ACDCSubmission

__all__ = ['ACDCSubmission', 'ClassIoUMetric', 'LogitAverageTTAModel', 'PseudoLabelMetric']
