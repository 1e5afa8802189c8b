"""Keeps a model from being trained or scored with weights that do not fit it."""

from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmseg.registry import HOOKS

from ..checkpoint_match import require_checkpoint_match
from ..preprocessing import preprocessing_meta
from ..unwrap import bare_model


@HOOKS.register_module()
class MatchCheckpointHook(Hook):
    """Refuse a checkpoint of another network or preprocessing, which it records on saving."""

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        checkpoint['meta'].update(preprocessing_meta(bare_model(runner)))

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        require_checkpoint_match(bare_model(runner), checkpoint)


def ensure_match_hook(runner: Runner) -> None:
    if not any(isinstance(hook, MatchCheckpointHook) for hook in runner.hooks):
        runner.register_hook(MatchCheckpointHook())
