"""Reports a run's progress to a caller that shows it."""

from typing import Any, Callable

from mmengine.hooks import Hook
from mmengine.runner import Runner


class ProgressHook(Hook):
    """Call ``report(done, total)`` after each training iteration."""

    def __init__(self, report: Callable[[int, int], None]) -> None:
        self.report = report

    def after_train_iter(self, runner: Runner, batch_idx: int, **kwargs: Any) -> None:
        self.report(batch_idx + 1, runner.max_iters)
