"""Mistakes in a config that mmengine would train through."""

from __future__ import annotations

import copy
import difflib
from typing import Any, Iterable, Mapping

from mmengine.config import Config

from ..errors import UsageError

_READ_KEYS = (
    *(f'{phase}_{part}' for phase in ('train', 'val', 'test') for part in ('dataloader', 'cfg')),
    *('target_dataloader', 'val_evaluator', 'test_evaluator', 'test_pipeline', 'model'),
    *('optim_wrapper', 'param_scheduler', 'auto_scale_lr', 'data_preprocessor', 'load_from'),
    *('resume', 'work_dir', 'launcher', 'env_cfg', 'randomness', 'experiment_name', 'compile'),
    *('default_hooks', 'custom_hooks', 'custom_imports', 'default_scope', 'runner_type'),
    *('log_processor', 'log_level', 'visualizer', 'tta_model', 'tta_pipeline', 'sync_bn'),
    *('model_wrapper_cfg', 'find_unused_parameters', 'activation_checkpointing'),
    'efficient_conv_bn_eval',
)


def override(cfg: Config, options: Mapping[str, Any]) -> None:
    """Set dotted keys, as ``--cfg-options`` does."""
    _require_effective(cfg, options)
    # Merging writes into the options' own dicts, which the caller may use again.
    cfg.merge_from_dict(copy.deepcopy(dict(options)))


def _require_effective(cfg: Config, options: Iterable[str]) -> None:
    """Refuse a dotted override whose first name is neither the config's nor the runner's."""
    for option in options:
        top = option.partition('.')[0]
        loader = top.replace('_pipeline', '_dataloader')
        if loader != top and 'pipeline' in str(cfg.get(loader)):
            raise UsageError(f'{option} would do nothing: set {loader}.dataset.pipeline')
        if top not in (*cfg, *_READ_KEYS):
            nearest = difflib.get_close_matches(top, _READ_KEYS, n=1)
            hint = f' Did you mean {nearest[0]}?' if nearest else ''
            raise UsageError(f'the config has no {top}, so {option} would do nothing.{hint}')


def require_spelling(cfg: Config) -> None:
    """Refuse a setting that is one slip away from one that the runner reads."""
    for key in set(cfg) - set(_READ_KEYS):
        for meant in _READ_KEYS:
            dropped = len(meant) > 8 and any(
                meant[:n] + meant[n + 1 :] == key for n in range(len(meant))
            )
            if dropped or sorted(key) == sorted(meant):
                raise UsageError(
                    f'the config sets {key}, which nothing reads. Did you mean {meant}?'
                )


def require_class_count(segmentor: Any, dataset: Any) -> None:
    classes = getattr(dataset, 'metainfo', {}).get('classes')
    outputs = getattr(segmentor, 'num_classes', None)
    if classes and outputs and max(outputs, 2) != len(classes):
        raise UsageError(
            f'the model predicts {outputs} classes, but train_dataloader has {len(classes)}: set '
            "each head's num_classes, or the dataset's classes"
        )
