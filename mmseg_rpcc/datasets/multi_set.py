"""Several test sets in one run."""

from __future__ import annotations

from typing import Any, Sequence

from mmengine.dataset import ConcatDataset
from mmseg.registry import DATASETS

from ..errors import UsageError

SET_NAME = 'set_name'
"""The key in a sample's metainfo."""


@DATASETS.register_module()
class MultiSetDataset(ConcatDataset):
    """Named datasets, one after another, which our metrics score apart.

    Args:
        sets: The config of each, by name. ``None`` leaves one out.
        pipeline: For every set. Unlike a ``ConcatDataset``, this has the one place for it
            that mmseg's ``--tta`` and inferencer need.
    """

    def __init__(
        self, sets: dict[str, dict | None], pipeline: Sequence[Any] = (), **shared: Any
    ) -> None:
        configs = set_configs(dict(shared, sets=sets, pipeline=pipeline))
        if not configs:
            raise UsageError('MultiSetDataset has no sets')
        self.names = list(configs)
        datasets = [DATASETS.build(config) for config in configs.values()]
        classes = {
            name: list(each.metainfo.get('classes', ())) for name, each in zip(configs, datasets)
        }
        if any(each != classes[self.names[0]] for each in classes.values()):
            raise UsageError(
                f'the sets must have the same classes, but have {classes}: see as_classes'
            )
        others = {key for each in datasets for key in each.metainfo}
        super().__init__(datasets, ignore_keys=list(others))

    def __getitem__(self, index: int) -> dict:
        packed = super().__getitem__(index)
        name = self.names[self._get_ori_dataset_idx(index)[0]]
        samples = packed['data_samples']
        for sample in samples if isinstance(samples, list) else [samples]:
            sample.set_metainfo({SET_NAME: name})
        return packed


def set_configs(config: dict) -> dict[str, dict]:
    """Return the whole config of each set in that of a ``MultiSetDataset``."""
    for name, own in config['sets'].items():
        if own is not None and 'pipeline' in own:
            raise UsageError(f'the set {name} has a pipeline: MultiSetDataset takes one for all')
    shared = {key: value for key, value in config.items() if key not in ('type', 'sets')}
    return {name: {**shared, **own} for name, own in config['sets'].items() if own is not None}
