"""Keeps a plain segmentor from being trained or scored with weights that did not load."""

from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmseg.registry import HOOKS

from ..checkpoint_match import require_match
from ..unwrap import bare_model


@HOOKS.register_module()
class MatchCheckpointHook(Hook):
    """Refuse a checkpoint of another network. ``EMATeacherUDA`` does this for itself."""

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        model = bare_model(runner)
        if not hasattr(model, 'student'):
            weights = checkpoint.get('state_dict', checkpoint)
            prefix = 'module.'
            require_match(
                model,
                {k[len(prefix) :] if k.startswith(prefix) else k: weights[k] for k in weights},
            )
