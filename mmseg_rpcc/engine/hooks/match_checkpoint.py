"""Keeps a plain segmentor from being trained or scored with weights that did not load."""

from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmseg.registry import HOOKS

from ..checkpoint_match import require_checkpoint_match
from ..unwrap import bare_model


@HOOKS.register_module()
class MatchCheckpointHook(Hook):
    """Refuse a checkpoint of another network. ``EMATeacherUDA`` does this for itself."""

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        require_checkpoint_match(bare_model(runner), checkpoint)
