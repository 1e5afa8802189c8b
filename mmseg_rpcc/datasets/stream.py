"""Endless batches that depend on the seed and the step alone, so that a resume is exact."""

from __future__ import annotations

import itertools
import random
from typing import Any, Iterator

import numpy as np
import torch
from mmengine.dist import get_rank
from mmengine.runner import Runner
from mmseg.registry import DATA_SAMPLERS, DATASETS
from torch.utils.data import DataLoader, Dataset

from ..errors import UsageError


def derive_seed(seed: int, purpose: str, *counters: int) -> int:
    """Return a 32-bit seed that is independent for each purpose and each value of the counters."""
    return int(np.random.SeedSequence([seed, *purpose.encode(), *counters]).generate_state(1)[0])


def seed_host(seed: int) -> None:
    """Seed the Python, numpy and CPU torch generators."""
    random.seed(seed)
    np.random.seed(seed)
    torch.default_generator.manual_seed(seed)


class Stream:
    """An ordinary dataloader config, read without end and from any step.

    Args:
        config: As ``train_dataloader``. The sampler defaults to ``InfiniteSampler``.
        name: Keeps the order and the augmentation apart from those of other streams.
    """

    def __init__(self, config: dict, name: str) -> None:
        self.name = name
        self.options = dict(config)
        for option in ('batch_sampler', 'num_batch_per_epoch'):
            if self.options.get(option) is not None:
                raise UsageError(f'the {name} dataloader takes a sampler, but no {option}')
        self.sampler = self.options.pop('sampler', dict(type='InfiniteSampler'))
        self.batch_size = self.options.setdefault('batch_size', 1)
        if not self.options.get('num_workers'):
            self.options.update(num_workers=0, persistent_workers=False)
        self.dataset = DATASETS.build(self.options.pop('dataset'))
        if len(self.dataset) == 0:
            raise UsageError(f'the {name} dataset is empty: check its data_root and suffixes')

    def loader(self, seed: int, start: int = 0) -> DataLoader:
        """Return the batches from step ``start`` on. No earlier sample is loaded."""
        sampler = dict(
            type=_SeededSampler,
            indices=self.sampler,
            name=self.name,
            start=start * self.batch_size,
            seed=seed,
        )
        return Runner.build_dataloader(
            dict(self.options, dataset=_SeededDataset(self.dataset), sampler=sampler)
        )


class _SeededDataset(Dataset):
    """Loads each sample under its own seed, whichever worker gets it."""

    def __init__(self, dataset: Any) -> None:
        self.dataset = dataset

    def __len__(self) -> int:
        return len(self.dataset)

    def __getitem__(self, key: tuple[int, int]) -> Any:
        index, seed = key
        seed_host(seed)
        return self.dataset[index]


class _SeededSampler:
    """Repeats a sampler without end, and pairs each index with the seed of its position."""

    def __init__(
        self, dataset: _SeededDataset, indices: dict, name: str, start: int, seed: int
    ) -> None:
        # 31 bits, since samplers add the epoch to their seed.
        defaults = dict(dataset=dataset.dataset, seed=derive_seed(seed, name) // 2)
        self.sampler = DATA_SAMPLERS.build(indices, default_args=defaults)
        self.name = name
        self.start = start
        self.seed = seed
        self.rank = get_rank()

    def __len__(self) -> int:
        return len(self.sampler)

    def __iter__(self) -> Iterator[tuple[int, int]]:
        for position, index in itertools.islice(enumerate(self._indices()), self.start, None):
            yield index, derive_seed(self.seed, self.name, self.rank, position)

    def _indices(self) -> Iterator[int]:
        for epoch in itertools.count():
            self.sampler.set_epoch(epoch)
            yield from self.sampler
