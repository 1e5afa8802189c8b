import itertools

from mmseg_rpcc import UsageError
from mmseg_rpcc.datasets import UNLABELLED, Stream, TargetStream

import numpy as np
import pytest


class Numbers:
    """Each item is its index and a random draw, as an augmentation would make."""

    loaded = 0

    def __init__(self, size=5):
        self.size = size

    def __len__(self):
        return self.size

    def __getitem__(self, index):
        Numbers.loaded += 1
        return f'{index} {np.random.rand()}'


def take(count, name='source', seed=0, start=0, **options):
    stream = Stream(dict(batch_size=2, dataset=dict(type=Numbers), **options), name)
    return list(itertools.islice(stream.loader(seed, start), count))


@pytest.mark.parametrize('sampler', ['InfiniteSampler', 'DefaultSampler'])
def test_any_start_continues_the_same_stream_without_loading_the_past(sampler):
    whole = take(30, sampler=dict(type=sampler))
    Numbers.loaded = 0
    assert take(3, start=27, sampler=dict(type=sampler)) == whole[27:]
    assert Numbers.loaded == 6
    indices, draws = zip(*(item.split() for batch in whole for item in batch))
    epochs = [indices[start : start + 5] for start in range(0, 60, 5)]
    assert all(sorted(epoch) == list('01234') for epoch in epochs)
    assert len(set(epochs)) > 1
    assert len(set(draws)) == 60


def test_workers_change_nothing_but_seed_and_name_do():
    assert take(6, num_workers=2) == take(6, num_workers=0, persistent_workers=True)
    assert take(6) != take(6, seed=1)
    assert take(6) != take(6, name='target')


def test_an_empty_dataset_is_refused():
    with pytest.raises(UsageError, match='target dataset is empty'):
        Stream(dict(dataset=dict(type=Numbers, size=0)), 'target')


def test_a_stock_dataset_and_a_source_pipeline_serve_as_a_target(scenes):
    pipeline = [
        dict(type='LoadImageFromFile'),
        dict(type='LoadAnnotations'),
        dict(type='RandomApply', prob=1.0, transforms=[dict(type='mmseg.LoadAnnotations')]),
        dict(type='RandomCrop', crop_size=(40, 50), cat_max_ratio=0.75),
        dict(type='Pad', size=(64, 64)),
        dict(type='PackSegInputs'),
    ]
    dataset = dict(
        type='BaseSegDataset',
        data_root=str(scenes),
        data_prefix=dict(img_path='target/images', seg_map_path='absent'),
        img_suffix='.png',
        pipeline=pipeline,
    )
    stream = TargetStream(dict(dataset=dict(type='RepeatDataset', times=2, dataset=dataset)))
    real = next(iter(stream.loader(0)))['data_samples'][0].gt_sem_seg.data[0] == UNLABELLED
    assert real.shape == (64, 64)
    assert real[:40, :50].all() and real.sum() == 40 * 50
