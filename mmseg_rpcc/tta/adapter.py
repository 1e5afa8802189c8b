"""Adapts a copy of a segmentor on the batches that it predicts."""

from __future__ import annotations

import inspect
import logging
from collections import defaultdict
from contextlib import nullcontext
from functools import partial
from typing import Any

import torch
from mmengine.logging import print_log
from mmseg.registry import OPTIMIZERS
from mmseg.structures import SegDataSample
from torch import Tensor, nn

from ..engine.fast_layers import keep_input_gradients_only, use_fast_layers
from ..engine.fast_layers.recompute import recomputing
from ..engine.precision import autocast, inference_precision
from ..engine.unwrap import scored_network
from ..errors import UsageError, require_choice, require_share
from ..models import ThreeBranchSegmentor
from ..models.logits import Logits, require_class_logits
from .frames import fault_of, made_finite
from .methods import METHODS, Method
from .network import Network

_PAPERS_RATE = 1e-5
# Ten seconds of video: longer than a camera takes to start.
_PATIENCE = 300


class Adapter:
    """Owns the adapted parameters, statistics and optimiser. The given model is never changed.

    Args:
        model: A ``ThreeBranchSegmentor``, an ``EncoderDecoder`` or an ``EMATeacherUDA``.
        method: The name of a ``Method``, or its class.
        lr: The rate; by default 1e-5.
        optimizer: The optimiser's config; by default Adam.
        reset: Start each batch from the source model. A batch is then predicted again after its
            update, which would otherwise be lost.
        source_weight: The share of the source's BatchNorm statistics in those of each batch.
        precision: ``float32``, ``bfloat16``, or ``auto`` for the latter where it is native.
        seed: For methods that draw random numbers.
        fast_layers: As in ``StreamTrainLoop``.
        options: The method's own.
    """

    def __init__(
        self,
        model: nn.Module,
        method: str | type[Method],
        lr: float | None = None,
        optimizer: dict | None = None,
        reset: bool = False,
        source_weight: float = 0.0,
        precision: str = 'auto',
        seed: int = 0,
        fast_layers: bool = True,
        **options: Any,
    ) -> None:
        self.build_method = partial(_build_method, method, options)
        self.optimizer_config = _optimizer_config(lr, optimizer or {})
        require_share('source_weight', source_weight)
        segmentor: Any = scored_network(model)
        if not isinstance(segmentor, ThreeBranchSegmentor):
            require_class_logits(segmentor, 'adapted at test time')
        self.source = Network(segmentor, changing=[])
        self.fast_layers = fast_layers
        if fast_layers:
            use_fast_layers(self.source.segmentor)
        self.device = next(segmentor.parameters()).device
        self.precision = inference_precision(precision, self.device)
        self.cameras = getattr(segmentor, 'cameras', dict(colour=slice(None)))
        self.resets = reset
        self.source_weight = source_weight
        self.seed = seed
        self.reset()

    def reset(self) -> None:
        """Forget every frame, as if the adapter were new."""
        self.frames_seen = self.frames_used = 0
        self.last_fault: str | None = None
        self.method = self.build_method()
        self._start()

    @torch.inference_mode(False)
    def _start(self) -> None:
        segmentor = self.source.segmentor
        self.network = Network(segmentor, self.method.trained(segmentor), self.source_weight)
        parameters = [parameter.requires_grad_() for parameter in self.network.parameters]
        if not parameters and (self.source_weight == 1 or not self.network.statistics.layers):
            raise UsageError(
                f'{type(self.method).__name__} would adapt nothing: it needs BatchNorm layers, and '
                'a source_weight below 1. Tent and CoTTA also adapt LayerNorm models'
            )
        if self.fast_layers and all(each.dim() == 1 for each in parameters):
            keep_input_gradients_only(self.network.segmentor)
        self.optimizer = parameters and OPTIMIZERS.build(
            dict(self.optimizer_config, params=parameters)
        )
        self.method.start(self.network, self.source, self.seed)

    @torch.inference_mode(False)
    def step(self, batch: dict) -> list[SegDataSample]:
        """Predict a test batch, as ``test_step`` does, and learn from its images alone.

        Images of each size form a batch of their own. A blank or non-finite frame is predicted
        apart from the others, and changes nothing.
        """
        images = list(batch['inputs'])
        samples = self.source.segmentor.data_preprocessor.cast_data(batch['data_samples'])
        groups = defaultdict(list)
        for index, image in enumerate(images):
            groups[fault_of(image, self.cameras), image.shape].append(index)
        for (fault, _), indices in groups.items():
            group = [images[index] for index in indices]
            logits = self._predict(group, fault) if fault else self._adapt(group)
            with torch.no_grad():
                self.network.postprocess(logits.map(Tensor.detach), [samples[i] for i in indices])
        self.frames_seen += len(images)
        if self.frames_seen >= _PATIENCE:
            self.require_progress()
        return samples

    def require_progress(self) -> None:
        """Raise unless some frame has been learnt from."""
        if not self.frames_used:
            cause = f' The last was left out because {self.last_fault}.' if self.last_fault else ''
            raise UsageError(f'adapted on 0 of {self.frames_seen} frames.{cause}')

    def summary(self) -> str:
        frames = f'{self.frames_used} of {self.frames_seen} frames'
        return f'{type(self.method).__name__} adapted on {frames}{self.method.finding()}'

    def adapted(self) -> nn.Module:
        """Return the adapted segmentor, which holds the mean statistics of the frames used."""
        if self.resets:
            raise UsageError(
                'with reset=True nothing outlasts a batch, so there is nothing to save'
            )
        self.require_progress()
        return self.method.adapted()

    def _adapt(self, group: list[Tensor]) -> Logits:
        images = self.network.preprocess(group)
        with torch.enable_grad(), self.network.statistics.of_batch():
            with self._autocast(), recomputing() if self.fast_layers else nullcontext():
                logits, loss = self.method(images)
            if loss is not None:
                loss.backward()
        self._update(len(images))
        if self.resets:
            if loss is not None:
                with torch.no_grad(), self.network.statistics.of_batch(), self._autocast():
                    logits, _ = self.method(images)
            self._start()
        return logits

    def _update(self, frames: int) -> None:
        gradients = [each.grad for each in self.network.parameters if each.grad is not None]
        norms = torch._foreach_norm(gradients + self.network.statistics.latest)
        if torch.stack(norms).isfinite().all():
            self.network.statistics.remember(frames)
            if self.optimizer:
                self.optimizer.step()
            self.method.after_update(frames)
            self.frames_used += frames
        else:
            self._leave_out('its gradients or statistics are not finite')
        for parameter in self.network.parameters:
            parameter.grad = None

    @torch.no_grad()
    def _predict(self, group: list[Tensor], fault: str) -> Logits:
        self._leave_out(fault)
        with self._autocast():
            return self.method.scored(self.network.preprocess([*map(made_finite, group)]))

    def _leave_out(self, fault: str) -> None:
        if fault != self.last_fault:
            print_log(f'A frame is not learnt from, because {fault}', 'current', logging.WARNING)
        self.last_fault = fault

    def _autocast(self) -> torch.autocast:
        return autocast(self.device, self.precision == 'bfloat16')


ADAPTER_OPTIONS = tuple(inspect.signature(Adapter).parameters)[2:-1]
"""Those that every method has."""


def _build_method(method: str | type[Method], options: dict[str, Any]) -> Method:
    if isinstance(method, str):
        require_choice('the method', method, METHODS)
        method = METHODS[method]
    known = [*inspect.signature(method).parameters, *ADAPTER_OPTIONS]
    for option in options:
        require_choice(f'each option of {method.__name__}', option, known)
    return method(**options)


def _optimizer_config(lr: float | None, optimizer: dict) -> dict:
    if lr is not None and optimizer.get('lr', lr) != lr:
        raise UsageError(f'lr is {lr}, but optimizer.lr is {optimizer["lr"]}: give only one')
    config = {'type': 'Adam', 'lr': _PAPERS_RATE if lr is None else lr, **optimizer}
    if not config['lr'] > 0:
        raise UsageError(f'at lr={config["lr"]} nothing is learnt; for that, use BatchStatistics')
    return config
