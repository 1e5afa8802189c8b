"""Hooks that put an adapter in the way of the test and validation loops."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from mmengine.config import Config
from mmengine.hooks import Hook
from mmengine.model import BaseTTAModel
from mmengine.runner import Runner
from mmseg.registry import HOOKS

from ..config_edits import registered_class
from ..engine.saving import prepare_destination, save_weights
from ..engine.unwrap import bare_model
from ..errors import UsageError
from .adapter import Adapter
from .methods import Method


@HOOKS.register_module()
class AdaptationHook(Hook):
    """Adapt during each test and validation run, starting from the runner's model every time.

    Args:
        save_to: After a test, write the adapted weights to this file in the work directory.
        options: Those of ``Adapter``, ``method`` among them, and of the method.
    """

    # After EMAHook has swapped its weights in.
    priority = 'LOW'
    method: str | type[Method] | None = None

    def __init__(self, save_to: str | os.PathLike[str] | None = None, **options: Any) -> None:
        self.save_to = save_to
        self.options = {'method': self.method, **options}
        if self.options['method'] is None:
            raise UsageError('AdaptationHook needs a method')
        if save_to is not None and options.get('reset'):
            raise UsageError('with reset=True nothing outlasts a batch, so save_to has no use')

    def before_train(self, runner: Runner) -> None:
        # A mistake shows now, and not hours later at the first validation.
        self._build_adapter(runner)

    def before_test(self, runner: Runner) -> None:
        if self.save_to is not None:
            prepare_destination(Path(runner.work_dir, self.save_to), runner._load_from)

    def _before_epoch(self, runner: Runner, mode: str = 'train') -> None:
        if mode != 'train':
            self.adapter = self._build_adapter(runner)

    def _before_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, mode: str = 'train'
    ) -> None:
        # It serves one call, so that the model is as it was whatever happens next.
        def step(batch: dict) -> list:
            delattr(runner.model, f'{mode}_step')
            return self.adapter.step(batch)

        if mode != 'train':
            setattr(runner.model, f'{mode}_step', step)

    def _after_epoch(self, runner: Runner, mode: str = 'train') -> None:
        if mode == 'train':
            return
        adapter = self.adapter
        del self.adapter
        adapter.require_progress()
        runner.logger.info(adapter.summary())
        if mode == 'test' and self.save_to is not None:
            path = Path(runner.work_dir, self.save_to)
            save_weights(path, adapter.adapted(), runner.test_evaluator.dataset_meta)
            runner.logger.info(f'The adapted weights are in {path}')

    def _build_adapter(self, runner: Runner) -> Adapter:
        if runner.world_size > 1:
            raise UsageError('test-time adaptation is sequential, so it runs on one rank only')
        if isinstance(runner.model, BaseTTAModel):
            raise UsageError(
                f'{type(self).__name__} cannot run with --tta, which is test-time augmentation: '
                'each view would be an update. Set save_to, and test those weights with --tta'
            )
        if sum(isinstance(hook, AdaptationHook) for hook in runner.hooks) > 1:
            raise UsageError('custom_hooks holds several adaptation hooks; only one can run')
        # Scores are taken in float32, unless asked otherwise.
        options = {'seed': runner.seed, 'precision': 'float32', **self.options}
        return Adapter(bare_model(runner), **options)


@HOOKS.register_module()
class SteadyTTAHook(AdaptationHook):
    method = 'SteadyTTA'


@HOOKS.register_module()
class NightTTAHook(AdaptationHook):
    method = 'NightTTA'


@HOOKS.register_module()
class BatchStatisticsHook(AdaptationHook):
    method = 'BatchStatistics'


@HOOKS.register_module()
class TentHook(AdaptationHook):
    method = 'Tent'


@HOOKS.register_module()
class CoTTAHook(AdaptationHook):
    method = 'CoTTA'


@HOOKS.register_module()
class XMUDAHook(AdaptationHook):
    method = 'XMUDA'


@HOOKS.register_module()
class XMUDAPLHook(AdaptationHook):
    method = 'XMUDAPL'


@HOOKS.register_module()
class MMTTAHook(AdaptationHook):
    method = 'MMTTA'


def adaptation_hook(cfg: Config) -> AdaptationHook | None:
    """Build the config's adaptation hook, if it has one."""
    for config in cfg.get('custom_hooks') or []:
        kind = registered_class(config, HOOKS)
        if kind is not None and issubclass(kind, AdaptationHook):
            return HOOKS.build({key: value for key, value in config.items() if key != 'priority'})
    return None
