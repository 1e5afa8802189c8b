"""The config of a trained segmentor, without its training and without what it need not import."""

from __future__ import annotations

from typing import Any

from mmengine.config import Config
from mmseg.registry import DATASETS, METRICS, MODELS, TRANSFORMS

from ..config_edits import imports_with_plugin, rewritten, segmentor_config, without_downloads
from ..models import AutoEncoderDecoder

_STOCK = {'mmseg', 'mmcv', 'mmengine', 'torch'}
_TEST_KEYS = ('test_dataloader', 'test_evaluator', 'test_cfg')


def deployable_settings(cfg: Config, segmentor: Any, pipeline: list) -> dict[str, Any]:
    """Return what ``init_model``, ``MMSegInferencer`` and a test need to run this segmentor."""
    model = segmentor_config(cfg)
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
    needs_plugin = not _packages([model, pipeline]) <= _STOCK
    if needs_plugin:
        settings.update(custom_imports=imports_with_plugin(cfg))
    # The test set comes along if the inferencer can read it, and our `test` can build it.
    test = [cfg.get(key) for key in _TEST_KEYS]
    inferable = None not in test and 'pipeline' in cfg.test_dataloader.dataset
    if inferable and (needs_plugin or _packages(test) <= {*_STOCK, 'mmseg_rpcc'}):
        keys = (*_TEST_KEYS, 'tta_model', 'tta_pipeline')
        settings.update({key: cfg[key] for key in keys if key in cfg})
    return settings


def _packages(config: Any) -> set[str]:
    """Return the packages that define the registered types in a config."""
    packages = set()

    def note(part: dict) -> dict:
        for registry in (MODELS, TRANSFORMS, DATASETS, METRICS):
            if isinstance(part.get('type'), str) and (kind := registry.get(part['type'])):
                packages.add(kind.__module__.partition('.')[0])
        return part

    rewritten(config, note)
    return packages
