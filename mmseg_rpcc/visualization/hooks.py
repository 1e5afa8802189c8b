"""Hooks that send pictures to mmengine's visualiser, and so to each of its back ends."""

from __future__ import annotations

import gc
from typing import Any

from mmengine.dist import is_main_process
from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmseg.engine import SegVisualizationHook
from mmseg.registry import HOOKS

from ..engine.unwrap import bare_model
from ..models import EEF, ThreeBranchSegmentor
from .branches import draw_branches
from .self_training import draw_confusion, draw_selection


@HOOKS.register_module()
class SelfTrainingPicturesHook(Hook):
    """Every ``interval`` iterations, draw ``pseudo_labels`` and ``confusion`` for one target crop.

    It does nothing for a model without a pseudo-labeller.
    """

    def __init__(self, interval: int = 1000) -> None:
        self.interval = interval
        self.handle: Any = None

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        labeler = getattr(bare_model(runner), 'pseudo_labeler', None)
        if labeler is None or not is_main_process():
            return
        if self.every_n_train_iters(runner, self.interval):
            self.handle = labeler.register_forward_hook(self._remember)

    def _remember(self, labeler: Any, inputs: tuple, labels: tuple) -> None:
        self.seen = [each[0].cpu() for each in (inputs[0], labels[0], labels[1])]

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        if self.handle is None:
            return
        self.handle = self.handle.remove()
        bgr = data_batch['target']['inputs'][0].cpu()
        logits, label, weight = (each[..., : bgr.shape[1], : bgr.shape[2]] for each in self.seen)
        del self.seen
        if not logits.isfinite().all():
            return
        meta = runner.train_dataloader.dataset.metainfo
        image = bgr.flip(0).permute(1, 2, 0).clamp(0, 255).byte().numpy()
        pictures = dict(
            pseudo_labels=draw_selection(image, logits, label, weight, meta),
            confusion=draw_confusion(logits, weight, meta),
        )
        for name, picture in pictures.items():
            runner.visualizer.add_image(name, picture, runner.iter + 1)
        # Figures are full of cycles, and a long run's full collections are rare.
        gc.collect()


@HOOKS.register_module()
class BranchPicturesHook(Hook):
    """Whenever mmseg's hook draws a test batch, as under ``--show-dir``, also draw ``branches``.

    It does nothing for a model without branches.
    """

    handle: Any = None

    def before_test(self, runner: Runner) -> None:
        model = bare_model(runner)
        drawing = [
            hook for hook in runner.hooks if isinstance(hook, SegVisualizationHook) and hook.draw
        ]
        if drawing and isinstance(model, ThreeBranchSegmentor) and isinstance(model.ensemble, EEF):
            self.interval = drawing[0].interval

            # Not a method: the adapter's copy of the model would copy that, and us with it.
            def remember(ensemble: EEF, inputs: tuple, fused: Any) -> None:
                self.seen = [each.detach() for each in inputs[0]], fused.detach()

            self.handle = model.ensemble.register_forward_hook(remember)

    def after_test_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        if self.handle is None or not self.every_n_inner_iters(batch_idx, self.interval):
            return
        model, (logits, fused), images = bare_model(runner), self.seen, data_batch['inputs']
        # Not so under --tta, or if the adapter has split the batch.
        if len(fused) != len(images) or isinstance(images[0], (list, tuple)):
            return
        # SteadyTTA fuses shifted frames in its own way, so EEF's weights would mislead.
        if len(logits) != len(model.branches):
            return
        weights = model.ensemble.weights([each[:1] for each in logits])[:, 0].cpu()
        weights = weights.expand(-1, *fused.shape[2:])
        classes = [each[0].argmax(0).cpu() for each in (*logits, fused)]
        picture = draw_branches(
            images[0].cpu().float().nan_to_num(),
            dict(zip([*model.branches, 'ensemble'], classes)),
            dict(zip(model.branches, weights)),
            runner.test_dataloader.dataset.metainfo,
        )
        runner.visualizer.add_image('branches', picture, batch_idx + 1)

    def after_test(self, runner: Runner) -> None:
        self.handle = self.handle and self.handle.remove()
