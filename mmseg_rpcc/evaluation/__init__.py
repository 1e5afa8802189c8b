"""Metrics."""

from .branch_iou_metric import BranchIoUMetric
from .class_iou_metric import ClassIoUMetric

__all__ = ['BranchIoUMetric', 'ClassIoUMetric']
