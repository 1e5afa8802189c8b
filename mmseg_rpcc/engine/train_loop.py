"""The training loop: seeded streams, fast defaults and a resume without a replay."""

from __future__ import annotations

from contextlib import nullcontext
from typing import Iterator, Sequence

import torch
from mmengine.optim import build_optim_wrapper
from mmengine.runner import IterBasedTrainLoop, Runner
from mmseg.registry import LOOPS
from torch import nn
from torch.utils.data import DataLoader

from ..datasets import Stream, TargetStream
from ..datasets.stream import derive_seed, seed_host
from ..errors import UsageError
from .config_checks import require_class_count, require_spelling
from .fast_layers import use_fast_layers
from .fast_layers.recompute import recomputing
from .hooks.match_checkpoint import ensure_match_hook
from .hooks.safe_checkpoint import make_checkpoints_safe
from .layout import use_channels_last
from .memory import keep_freed_memory
from .precision import with_precision
from .resume import choose_resume_point, fit_schedules_to_new_length
from .step_guard import StepGuard
from .unwrap import bare_model


@LOOPS.register_module()
class StreamTrainLoop(IterBasedTrainLoop):
    """mmengine's iteration loop, for plain segmentors and for ``EMATeacherUDA``.

    The source is the config's ``train_dataloader``. A model with a ``student`` also gets a batch
    from the config's ``target_dataloader``, whose labels are never loaded.

    Args:
        precision: ``auto``, ``bfloat16``, ``float16`` or ``float32``. Validation is in float32.
        channels_last: Keep convolution weights, and so activations, in NHWC order.
        fast_layers: Run stock layers in our faster ways, which give the same results.
    """

    def __init__(
        self,
        runner: Runner,
        dataloader: dict,
        max_iters: int,
        val_begin: int = 1,
        val_interval: int = 1000,
        dynamic_intervals: Sequence[tuple[int, int]] | None = None,
        precision: str = 'auto',
        channels_last: bool = True,
        fast_layers: bool = True,
    ) -> None:
        require_spelling(runner.cfg)
        self.model = bare_model(runner)
        self.source = Stream(dataloader, 'source')
        self.target = _build_target(runner, self.model)
        # The runner reads the classes and the batch size from this loader, and never a batch:
        # the seed and the first step are known only once it has resumed.
        idle_loader = DataLoader(self.source.dataset, self.source.batch_size)
        super().__init__(runner, idle_loader, max_iters, val_begin, val_interval, dynamic_intervals)

        # Our layers would cut torch.compile's graph into pieces.
        self.fast_layers = fast_layers and not runner.cfg.get('compile')
        if channels_last:
            use_channels_last(self.model)
        if self.fast_layers:
            use_fast_layers(self.model)
            keep_freed_memory()
        # Built on the student, so that rules by parameter name work as on the plain segmentor.
        trained = self.trained = getattr(self.model, 'student', self.model)
        require_class_count(trained, self.source.dataset)
        config = with_precision(runner.optim_wrapper, precision, next(trained.parameters()).device)
        runner.optim_wrapper = build_optim_wrapper(trained, config)
        runner.logger.info(f'Training with {config["type"]}')
        self.accumulation = runner.optim_wrapper._accumulative_counts
        make_checkpoints_safe(runner, self.accumulation)
        ensure_match_hook(runner)
        choose_resume_point(runner, max_iters, adapting=self.target is not None)

    def run(self) -> nn.Module:
        self._review_start()
        steps = self._max_iters // self.accumulation
        self.guard = StepGuard(self.model, self.trained, self.runner.optim_wrapper, steps)
        self.runner.call_hook('before_train')
        self.runner.call_hook('before_train_epoch')
        batches = self._batches()
        while self._iter < self._max_iters and not self.stop_training:
            self.runner.model.train()
            self.run_iter(next(batches))
            self._decide_current_val_interval()
            due = self._iter % self.val_interval == 0 or self._iter == self._max_iters
            if self.runner.val_loop is not None and self._iter >= self.val_begin and due:
                self.runner.val_loop.run()
        self.runner.call_hook('after_train_epoch')
        self.runner.call_hook('after_train')
        return self.runner.model

    def run_iter(self, data_batch: dict) -> None:
        runner = self.runner
        seed = derive_seed(runner.seed, 'step', runner.rank, self._iter)
        seed_host(seed)
        if torch.cuda.is_initialized():
            torch.cuda.manual_seed(seed)
        # A self-training step has several backward passes, and averages the gradients itself:
        # mmengine's DDP wrapper would replace it with a step of one pass.
        model = runner.model if self.target is None else self.model
        runner.call_hook('before_train_iter', batch_idx=self._iter, data_batch=data_batch)
        with recomputing() if self.fast_layers else nullcontext():
            outputs = model.train_step(data_batch, optim_wrapper=runner.optim_wrapper)
        self.guard.after_iteration(outputs)
        runner.call_hook(
            'after_train_iter', batch_idx=self._iter, data_batch=data_batch, outputs=outputs
        )
        self._iter += 1

    def _review_start(self) -> None:
        runner = self.runner
        if self._iter >= self._max_iters:
            runner.logger.warning('This run is finished: raise max_iters, or drop --resume')
        elif self._iter > 0:
            if (
                runner.param_schedulers
                and runner.message_hub.get_info('max_iters') != self._max_iters
            ):
                fit_schedules_to_new_length(runner)
        elif self.target is not None and runner._load_from is None:
            runner.logger.warning('load_from is not set, so an untrained teacher makes the labels')

    def _batches(self) -> Iterator[dict]:
        sources = self.source.loader(self.runner.seed, self._iter)
        if self.target is None:
            return iter(sources)
        targets = self.target.batches(self.runner.seed, self._iter)
        return (
            dict(source=source, target=target, step=self._iter, total_steps=self._max_iters)
            for source, target in zip(sources, targets)
        )


def _build_target(runner: Runner, model: nn.Module) -> TargetStream | None:
    config = runner.cfg.get('target_dataloader')
    if not hasattr(model, 'student'):
        if config is not None:
            raise UsageError(
                f'{type(model).__name__} would ignore target_dataloader and adapt nothing: wrap '
                'it in EMATeacherUDA, or set target_dataloader=None'
            )
        return None
    if config is None:
        raise UsageError(f'{type(model).__name__} needs unlabelled images: set target_dataloader')
    # The model cannot tell this override from the default that the runner hands to it.
    if 'data_preprocessor' in runner.cfg.model:
        raise UsageError('model.data_preprocessor belongs at model.segmentor.data_preprocessor')
    return TargetStream(config)
