import shutil

from mmseg_rpcc import UsageError, apis
from mmseg_rpcc.engine import train_loop
from mmseg_rpcc.engine.safe_load import read_from_file

import pytest
import torch
from mmengine.hooks import Hook
from PIL import Image

from tests.helpers import RPCC, SOURCE, assert_same, snapshot, tiny_config

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason='needs a GPU')
needs_cpu = pytest.mark.skipif(torch.cuda.is_available(), reason='bit-exact on a CPU only')


class Watch(Hook):
    """Records each iteration, and ends the run before iteration ``stop``."""

    def __init__(self, stop=None):
        self.stop, self.steps, self.activations = stop, [], []

    def before_train(self, runner):
        self.start = snapshot(runner.model)
        network = getattr(runner.model, 'student', runner.model)
        network.backbone.conv1.register_forward_hook(lambda *io: self.activations.append(io[2]))

    def before_train_iter(self, runner, batch_idx, data_batch):
        if batch_idx == self.stop:
            raise KeyboardInterrupt
        self.steps.append(batch_idx)
        self.batch = data_batch


@pytest.fixture
def adapt(scenes, source_checkpoint, tmp_path):
    def run(folder='run', watch=None, data=scenes, config=RPCC, **options):
        cfg = tiny_config(config, data, tmp_path / folder, dict(load_from=source_checkpoint))
        cfg.merge_from_dict({key.replace('__', '.'): value for key, value in options.items()})
        return apis.train(cfg, [watch] if watch else [])

    return run


def test_load_from_starts_both_networks_and_the_log_shows_the_selection(adapt, source_checkpoint):
    watch = Watch()
    runner = adapt(watch=watch, target_dataloader__batch_size=3, resume=True)
    for key, tensor in read_from_file(source_checkpoint)['state_dict'].items():
        for network in ('student', 'teacher'):
            assert torch.equal(watch.start[f'{network}.{key}'].cpu(), tensor)
    assert watch.steps == [0, 1, 2, 3]
    assert [len(watch.batch[stream]['inputs']) for stream in ('source', 'target')] == [4, 3]
    for name in ('kept_share', 'energy', 'threshold', 'beta'):
        assert len(runner.message_hub.get_scalar(f'train/{name}').data[0]) == 4


@needs_cpu
@pytest.mark.parametrize('config', [RPCC, SOURCE])
def test_a_resumed_run_ends_as_an_unbroken_one(adapt, config, source_checkpoint):
    options = dict(
        **(dict(model__batch_norm='both') if config == RPCC else {}),
        config=config,
        load_from=source_checkpoint if config == RPCC else None,
        train_cfg__max_iters=8,
        optim_wrapper__accumulative_counts=2,
        default_hooks__checkpoint__interval=4,
    )
    unbroken = adapt('unbroken', **options)
    with pytest.raises(KeyboardInterrupt):
        adapt('broken', Watch(stop=5), **options)
    watch = Watch()
    # Neither the seed nor the workers of the second start may matter.
    resumed = adapt(
        'broken',
        watch,
        resume=True,
        randomness__seed=None,
        train_dataloader__num_workers=2,
        **options,
    )
    assert watch.steps == [4, 5, 6, 7]
    assert_same(snapshot(resumed.model), snapshot(unbroken.model))


def test_resume_from_a_named_checkpoint_of_the_same_config(adapt, tmp_path):
    adapt('first', default_hooks__checkpoint__interval=2)
    watch = Watch()
    adapt('second', watch, resume=True, load_from=str(tmp_path / 'first' / 'iter_2.pth'))
    assert watch.steps == [2, 3]


@needs_cpu
def test_target_labels_are_never_read(adapt, scenes, tmp_path):
    data = shutil.copytree(scenes, tmp_path / 'data')
    (data / 'target' / 'labels').mkdir()
    for image in (data / 'target' / 'images').iterdir():
        (data / 'target' / 'labels' / image.name).write_text('opening this would fail')
    assert_same(snapshot(adapt('a', data=data).model), snapshot(adapt('b').model))


def test_each_stream_may_be_several_datasets_of_mixed_sizes(scenes, tmp_path):
    cfg = tiny_config(RPCC, scenes, tmp_path / 'run')
    (tmp_path / 'small').mkdir()
    Image.new('RGB', (50, 30)).save(tmp_path / 'small' / 'tiny.JPG')
    source, target = cfg.train_dataloader.dataset, cfg.target_dataloader.dataset
    folder = dict(type='ImageFolderDataset', data_root=str(tmp_path / 'small'))
    cfg.train_dataloader.dataset = dict(
        type='ConcatDataset', datasets=[source, dict(source, split='test')]
    )
    cfg.target_dataloader.update(batch_size=6)
    cfg.target_dataloader.dataset = dict(
        type='ConcatDataset', datasets=[target, dict(folder, pipeline=target.pipeline)]
    )
    watch = Watch()
    runner = apis.train(cfg, [watch])
    assert len(runner.train_dataloader.dataset) == 9
    assert (3, 30, 50) in [image.shape for image in watch.batch['target']['inputs']]


@pytest.mark.parametrize('config', [RPCC, SOURCE])
@pytest.mark.parametrize(
    'precision', ['float32', 'bfloat16', pytest.param('float16', marks=needs_cuda)]
)
def test_precision_and_layout_reach_the_network(adapt, config, precision):
    watch = Watch()
    runner = adapt(watch=watch, config=config, train_cfg__precision=precision)
    assert {each.dtype for each in watch.activations} == {getattr(torch, precision)}
    assert watch.activations[0].is_contiguous(memory_format=torch.channels_last)
    assert all(tensor.isfinite().all() for tensor in snapshot(runner.model).values())


@pytest.mark.parametrize(
    ('options', 'message'),
    [
        (dict(target_dataloader=None), 'set target_dataloader'),
        (dict(config=SOURCE, target_dataloader=dict(_delete_=True, dataset={})), 'adapt nothing'),
        (dict(model__data_preprocessor=dict(type='SegDataPreProcessor')), 'model.segmentor'),
        (
            dict(train_cfg__type='IterBasedTrainLoop', train_dataloader__num_workers=0),
            'StreamTrain',
        ),
        (dict(config=SOURCE, model__decode_head__channels=8), 'another network'),
        (dict(model__pseudo_labeler__threshold=-150), 'would keep half'),
    ],
)
def test_mistakes_stop_the_run(adapt, options, message):
    with pytest.raises(UsageError, match=message):
        adapt(**options)


def test_a_plain_run_in_the_work_directory_is_not_resumed_as_adaptation(adapt):
    adapt(config=SOURCE)
    with pytest.raises(UsageError, match='no teacher to resume'):
        adapt(resume=True)


def test_runs_in_one_process_each_keep_their_own_scalars(adapt, tmp_path):
    for folder in ('first', 'second'):
        adapt(folder)
        assert len(list((tmp_path / folder).rglob('scalars.json'))) == 1


def rates(runner):
    return runner.message_hub.get_scalar('train/lr').data[0][-4:].tolist()


def test_a_run_extended_on_resume_follows_the_longer_schedule(adapt):
    adapt()
    extended = rates(adapt(resume=True, train_cfg__max_iters=8))
    assert extended == pytest.approx([5e-4 * (1 - step / 7) ** 0.9 for step in range(4, 8)])


def test_resume_prefers_the_work_directory_and_needs_no_source_checkpoint(adapt):
    with pytest.raises(KeyboardInterrupt):
        adapt(watch=Watch(stop=3), default_hooks__checkpoint__interval=2)
    watch = Watch()
    adapt(watch=watch, resume=True, load_from='deleted.pth')
    assert watch.steps == [2, 3]


def test_a_finished_run_is_only_the_start_of_a_second_one(adapt, tmp_path):
    adapt('first')
    watch = Watch()
    second = adapt('second', watch, resume=True, load_from=str(tmp_path / 'first' / 'iter_4.pth'))
    assert watch.steps == [0, 1, 2, 3]
    assert second.model.optimizer_steps == 4


@pytest.mark.parametrize('crop', [(40, 48), (112, 96)])
def test_the_target_is_padded_to_its_own_crop(scenes, tmp_path, crop):
    cfg = tiny_config(RPCC, scenes, tmp_path, {'train_cfg.max_iters': 1})
    cfg.target_dataloader.dataset.pipeline[2].crop_size = crop
    watch = Watch()
    apis.train(cfg, [watch])
    source, target = (tuple(2 * side for side in each.shape[2:]) for each in watch.activations)
    assert (source, target) == ((80, 80), crop)


@needs_cpu
def test_without_fast_layers_a_run_is_stock_and_ends_alike(adapt, monkeypatch, everything_is_large):
    called, states = [], []
    monkeypatch.setattr(train_loop, 'keep_freed_memory', lambda: called.append('allocator'))
    for fast in (False, True):
        options = dict(precision='float32', fast_layers=fast, max_iters=1)
        model = adapt(str(fast), train_cfg=options).model
        assert any('forward' in vars(each) for each in model.modules()) == fast == bool(called)
        states.append(snapshot(model))
    torch.testing.assert_close(*states)


@needs_cpu
def test_a_run_on_the_paths_for_large_maps_resumes_exactly(adapt, everything_is_large):
    options = dict(
        model__segmentor__backbone__depth=50,
        load_from=None,
        train_cfg=dict(precision='bfloat16', max_iters=2),
        default_hooks__checkpoint__interval=1,
    )
    unbroken = adapt('unbroken', **options)
    with pytest.raises(KeyboardInterrupt):
        adapt(watch=Watch(stop=1), **options)
    assert_same(snapshot(adapt(resume=True, **options).model), snapshot(unbroken.model))


@needs_cpu
def test_a_config_that_asks_for_torch_compile_gives_it_the_stock_layers(adapt, monkeypatch):
    compiled = []
    monkeypatch.setattr(torch, 'compile', lambda step, **_: compiled.append(step) or step)
    model = adapt(compile=True, train_cfg=dict(max_iters=1)).model
    assert compiled and not any('forward' in vars(each) for each in model.modules())
