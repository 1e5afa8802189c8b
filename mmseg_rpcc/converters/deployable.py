"""The config of a trained segmentor, without its training and without what it need not import."""

from __future__ import annotations

import copy
from typing import Any, Iterator

from mmengine.config import Config
from mmseg.registry import MODELS, TRANSFORMS

from ..models import AutoEncoderDecoder

_STOCK = ('mmseg.', 'mmcv.', 'mmengine.', 'torch.')
_TEST_KEYS = ('test_dataloader', 'test_evaluator', 'test_cfg')


def deployable_settings(cfg: Config, segmentor: Any, pipeline: list) -> dict[str, Any]:
    """Return what ``init_model``, ``MMSegInferencer`` and a test need to run this segmentor."""
    model = copy.deepcopy(cfg.model.get('segmentor', cfg.model))
    # The runner hands a top-level preprocessor to a model that has none.
    if model.get('data_preprocessor') is None and cfg.get('data_preprocessor'):
        model['data_preprocessor'] = cfg.data_preprocessor
    if isinstance(segmentor, AutoEncoderDecoder):
        model = {**model, **segmentor.resolved}
        if type(segmentor) is AutoEncoderDecoder:
            model['type'] = 'EncoderDecoder'
    settings = dict(
        default_scope='mmseg',
        model=without_downloads(model),
        test_pipeline=pipeline,
        test_dataloader=dict(dataset=dict(pipeline=pipeline)),
        visualizer=dict(type='SegLocalVisualizer', vis_backends=[dict(type='LocalVisBackend')]),
    )
    if all(cfg.get(key) is not None for key in _TEST_KEYS):
        settings.update(
            {key: cfg[key] for key in (*_TEST_KEYS, 'tta_model', 'tta_pipeline') if key in cfg}
        )
    modules = {*_modules(settings['model'], MODELS), *_modules(pipeline, TRANSFORMS)}
    if not all(module.startswith(_STOCK) for module in modules):
        listed = cfg.get('custom_imports', {}).get('imports', [])
        imports = ['mmseg_rpcc', *([listed] if isinstance(listed, str) else listed)]
        settings.update(custom_imports=dict(imports=list(dict.fromkeys(imports))))
    return settings


def without_downloads(config: Any) -> Any:
    """Return a model config that fetches no first weights, since a checkpoint replaces them."""
    if isinstance(config, (list, tuple)):
        return type(config)(map(without_downloads, config))
    if not isinstance(config, dict):
        return config
    kept = {
        key: without_downloads(value)
        for key, value in config.items()
        if key != 'pretrained' and not (key == 'init_cfg' and 'Pretrained' in str(value))
    }
    return {**kept, 'pretrained': False} if config.get('type') == 'TIMMBackbone' else kept


def _modules(config: Any, registry: Any) -> Iterator[str]:
    """Yield the module of each registered type in a config."""
    if isinstance(config, dict) and isinstance(config.get('type'), str):
        kind = registry.get(config['type'])
        yield from [kind.__module__] if kind else []
    if isinstance(config, (dict, list, tuple)):
        for part in config.values() if isinstance(config, dict) else config:
            yield from _modules(part, registry)
