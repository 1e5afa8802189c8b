"""The control that adapts nothing but BatchNorm's statistics."""

from __future__ import annotations

import itertools

import torch
from mmengine.dist import all_reduce_params
from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmseg.registry import HOOKS

from ...datasets import TargetStream, preprocess_target
from ...errors import UsageError
from ...models.norms import batch_norm_layers
from ..unwrap import bare_model


@HOOKS.register_module()
class ReestimateBatchNormHook(Hook):
    """Before a test, replace the running statistics by their mean over target batches.

    The images are those of the config's ``target_dataloader``. The checkpoint is left as it is.
    """

    def __init__(self, batches: int = 100) -> None:
        self.batches = batches

    @torch.no_grad()
    def before_test(self, runner: Runner) -> None:
        model = bare_model(runner).eval()
        layers = batch_norm_layers(model)
        config = runner.cfg.get('target_dataloader')
        if not layers or config is None:
            raise UsageError('ReestimateBatchNormHook needs BatchNorm and a target_dataloader')
        batches = TargetStream(config).batches(runner.seed)
        momenta = [layer.momentum for layer in layers]
        for seen, batch in enumerate(itertools.islice(batches, self.batches)):
            for layer in layers:
                layer.train().momentum = 1 / (seen + 1)
            model(preprocess_target(model.data_preprocessor, batch)[0], mode='tensor')
        for layer, momentum in zip(layers, momenta):
            layer.eval().momentum = momentum
            all_reduce_params([layer.running_mean, layer.running_var], op='mean')
