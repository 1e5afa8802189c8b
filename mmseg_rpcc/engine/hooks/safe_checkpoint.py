"""Checkpoints that survive a kill or a full disk."""

from __future__ import annotations

import inspect
from pathlib import Path

from mmengine.dist import is_main_process
from mmengine.fileio import LocalBackend
from mmengine.hooks import CheckpointHook
from mmengine.runner import Runner

from ...atomic import written_whole
from ...errors import UsageError, require_choice

_OPTIONS = list(inspect.signature(CheckpointHook).parameters)[:-1]


class SafeCheckpointHook(CheckpointHook):
    """mmengine's hook deletes the old file first, and then writes the new one in place."""

    def _save_checkpoint_with_step(self, runner: Runner, step: int, meta: dict) -> None:
        if not isinstance(self.file_backend, LocalBackend):
            super()._save_checkpoint_with_step(runner, step, meta)
            return
        expired = []
        if self.max_keep_ckpts > 0 and step not in self.keep_ckpt_ids:
            if len(self.keep_ckpt_ids) == self.max_keep_ckpts:
                expired.append(self.keep_ckpt_ids.popleft())
            self.keep_ckpt_ids.append(step)
            runner.message_hub.update_info('keep_ckpt_ids', list(self.keep_ckpt_ids))
        self.last_ckpt = str(self._path(step))
        runner.message_hub.update_info('last_ckpt', self.last_ckpt)
        if is_main_process():
            self._write(runner, self._path(step), meta)
            for old in expired:
                self._path(old).unlink(missing_ok=True)

    def _path(self, step: int) -> Path:
        return Path(self.out_dir, self.filename_tmpl.format(step))

    def _write(self, runner: Runner, path: Path, meta: dict) -> None:
        try:
            with written_whole(path, durable=True) as partial:
                runner.save_checkpoint(
                    str(partial.parent),
                    partial.name,
                    save_optimizer=self.save_optimizer,
                    save_param_scheduler=self.save_param_scheduler,
                    meta=meta,
                    by_epoch=self.by_epoch,
                )
            with written_whole(Path(runner.work_dir, 'last_checkpoint'), durable=True) as partial:
                partial.write_text(str(path))
        except OSError as error:
            raise UsageError(
                f'{path} could not be written: {error.strerror}. Any earlier checkpoint is whole: '
                'mend the cause, and resume'
            ) from error


def make_checkpoints_safe(runner: Runner, accumulation: int) -> None:
    """Upgrade the config's ``CheckpointHook``, so that no config has to ask for this."""
    for hook in runner.hooks:
        if type(hook) is CheckpointHook:
            # The hook keeps options that it does not know until it first saves.
            for option in hook.args:
                require_choice('each option of the checkpoint hook', option, _OPTIONS)
            hook.__class__ = SafeCheckpointHook
            if not hook.by_epoch and hook.interval > 0:
                # Half-accumulated gradients are not saved, so a resume must not need any.
                hook.interval += -hook.interval % accumulation
