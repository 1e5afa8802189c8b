"""Reads and rewrites configs."""

from __future__ import annotations

import copy
from typing import Any, Callable

from mmengine.config import Config
from mmengine.registry import Registry


class LiteralConfig(Config):
    """Its strings read back as they are, where mmengine would take ``{{`` for a template."""

    @property
    def pretty_text(self) -> str:
        return super().pretty_text.replace('{{', r'{\x7b')


def registered_class(config: dict, registry: Registry) -> Any:
    """Return what a config's ``type`` stands for, or ``None`` if it has none or an unknown one."""
    kind = config.get('type')
    return registry.get(kind) if isinstance(kind, str) else kind


def rewritten(config: Any, rewrite: Callable[[dict], dict]) -> Any:
    """Return a copy in which ``rewrite`` has replaced every dict, the innermost first."""
    if isinstance(config, dict):
        return rewrite({key: rewritten(value, rewrite) for key, value in config.items()})
    if isinstance(config, (list, tuple)):
        return type(config)(rewritten(each, rewrite) for each in config)
    return config


def segmentor_config(cfg: Config) -> dict:
    """Return the config of the network itself, with the preprocessor that the runner gives it."""
    model = copy.deepcopy(cfg.model.get('segmentor', cfg.model))
    if model.get('data_preprocessor') is None and cfg.get('data_preprocessor'):
        model['data_preprocessor'] = cfg.data_preprocessor
    return model


def without_downloads(model: dict) -> dict:
    """Return a model config that fetches no first weights, since a checkpoint replaces them."""

    def offline(part: dict) -> dict:
        part.pop('pretrained', None)
        if 'Pretrained' in str(part.get('init_cfg')):
            del part['init_cfg']
        return dict(part, pretrained=False) if part.get('type') == 'TIMMBackbone' else part

    return rewritten(model, offline)


def imports_with_plugin(cfg: Config) -> dict:
    """Return the config's ``custom_imports``, with this package first."""
    listed = cfg.get('custom_imports', {}).get('imports', [])
    imports = ['mmseg_rpcc', *([listed] if isinstance(listed, str) else listed)]
    return dict(imports=list(dict.fromkeys(imports)))
