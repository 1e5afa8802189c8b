"""Reads all the data of a config."""

from __future__ import annotations

from functools import partial
from typing import Callable, Iterator, NamedTuple

from mmengine.config import Config
from mmengine.registry import init_default_scope

from ..datasets.multi_set import set_configs
from ..datasets.survey import Survey, survey
from ..datasets.target_stream import without_labels
from ..errors import UsageError

_TRAINED_ON, _SCORED_ON = ('train', 'target'), ('val', 'test')


class DataReport(NamedTuple):
    sets: dict[str, Survey]
    """By name, such as ``train`` or ``test/acdc_fog``."""
    leaks: list[str]
    """A message for each image that is both trained on and scored on."""

    @property
    def faults(self) -> list[str]:
        """A message for each bad file or missing dataset."""
        return list(dict.fromkeys(fault for each in self.sets.values() for fault in each.faults))


def check_data(
    cfg: Config, report: Callable[[str, int, int], None] = lambda name, done, total: None
) -> DataReport:
    """Load every file that the config's dataloaders would, calling ``report`` after each image."""
    init_default_scope(cfg.get('default_scope', 'mmseg'))
    sets: dict[str, Survey] = {}
    surveyed: dict[str, Survey] = {}
    for role in (*_TRAINED_ON, *_SCORED_ON):
        dataset = (cfg.get(f'{role}_dataloader') or {}).get('dataset')
        if dataset is None:
            continue
        for name, config in _leaves(role, without_labels(dataset) if role == 'target' else dataset):
            # Validation and test are often one set.
            if repr(config) not in surveyed:
                surveyed[repr(config)] = survey(config, partial(report, name))
            sets[name] = surveyed[repr(config)]
    if not sets:
        raise UsageError('the config has no dataloader, so there is nothing to check')
    return DataReport(sets, _leaks(sets))


def _leaves(name: str, config: dict) -> Iterator[tuple[str, dict]]:
    """Yield the datasets inside any wrappers."""
    if 'dataset' in config:
        yield from _leaves(name, config['dataset'])
    elif 'sets' in config or 'datasets' in config:
        parts = set_configs(config).items() if 'sets' in config else enumerate(config['datasets'])
        for key, part in parts:
            yield from _leaves(f'{name}/{key}', part)
    else:
        yield name, config


def _leaks(sets: dict[str, Survey]) -> list[str]:
    trained = {
        fingerprint: (name, path)
        for name, found in sets.items()
        if name.startswith(_TRAINED_ON)
        for fingerprint, path in found.fingerprints.items()
    }
    leaks = {}
    for name, found in sets.items():
        for fingerprint, path in found.fingerprints.items() if name.startswith(_SCORED_ON) else ():
            if fingerprint in trained:
                source, original = trained[fingerprint]
                copy = '' if original == path else f', as {original}'
                leaks[path] = f'{path} is in {name}, and also in {source}{copy}'
    return list(leaks.values())
