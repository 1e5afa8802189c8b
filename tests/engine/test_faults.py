"""Kills, full disks, non-finite losses, mistakes and long runs."""

import errno
import os
import signal
import struct
import subprocess
import sys
import zlib
from pathlib import Path

from mmseg_rpcc import UsageError, apis
from mmseg_rpcc.cli import main
from mmseg_rpcc.datasets import ImageFolderDataset
from mmseg_rpcc.datasets.stream import Stream
from mmseg_rpcc.engine.hooks import ProgressHook
from mmseg_rpcc.engine.safe_load import read_from_file

import numpy as np
import pytest
import torch
from mmengine.fileio import LocalBackend
from mmengine.hooks import Hook
from mmseg.registry import MODELS

from tests.helpers import NIGHT, RPCC, SOURCE, assert_same, snapshot, tiny_config

ONE_CHECKPOINT = {
    'default_hooks.checkpoint.interval': 2,
    'default_hooks.checkpoint.max_keep_ckpts': 1,
}
# Each kills the process at a moment of its second save.
KILLS = {
    'writing the weights': 'LocalBackend.put',
    'before they are renamed': 'os.fsync',
    'writing the pointer': 'Path.write_text',
    'deleting the old one': 'Path.unlink',
}


@pytest.mark.slow
@pytest.mark.parametrize('moment', KILLS)
def test_killed_while_saving_a_run_resumes_to_the_same_weights(moment, scenes, tmp_path):
    options = {**ONE_CHECKPOINT, 'train_cfg.max_iters': 6}
    cfg = tiny_config(RPCC, scenes, tmp_path / 'run', options)
    cfg.dump(tmp_path / 'mine.py')
    code = f"""
import os, signal
from pathlib import Path
from mmseg_rpcc import apis
from mmseg_rpcc.engine.hooks import ProgressHook
from mmengine.fileio import LocalBackend

def die(*arguments, **_):
    if isinstance(arguments[-1], str) and arguments[-1].endswith('iter_4.pth'):
        Path(arguments[-1] if len(arguments) == 3 else arguments[0]).write_bytes(b'PK')
    if {moment!r} != 'deleting the old one' or arguments[0].name == 'iter_2.pth':
        os.kill(os.getpid(), signal.SIGKILL)

def arm(done, total):
    if done == 3:
        {KILLS[moment]} = die

apis.train(apis.load_config({str(tmp_path / 'mine.py')!r}), [ProgressHook(arm)])
"""
    assert (
        subprocess.run([sys.executable, '-c', code], capture_output=True).returncode
        == -signal.SIGKILL
    )
    steps, cfg.resume = [], True
    resumed = apis.train(cfg, [ProgressHook(lambda done, _: steps.append(done))])
    assert steps[0] == (5 if moment == 'deleting the old one' else 3)
    unbroken = apis.train(tiny_config(RPCC, scenes, tmp_path / 'unbroken', options))
    assert_same(snapshot(resumed.model), snapshot(unbroken.model))
    assert not list((tmp_path / 'run').glob('.partial*'))


def test_a_full_disk_keeps_the_previous_checkpoint(scenes, tmp_path, monkeypatch):
    put = LocalBackend.put

    def fill(self, contents, path):
        put(self, contents if path.endswith('_2.pth') else contents[:999], path)
        if path.endswith('_4.pth'):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(LocalBackend, 'put', fill)
    with pytest.raises(UsageError, match=r'iter_4\.pth could not be written: No space'):
        apis.train(tiny_config(RPCC, scenes, tmp_path, ONE_CHECKPOINT))
    assert [path.name for path in tmp_path.glob('*.pth')] == ['iter_2.pth']
    assert read_from_file((tmp_path / 'last_checkpoint').read_text())['meta']['iter'] == 2


def test_checkpoints_wait_for_the_end_of_an_accumulation(scenes, tmp_path):
    options = {'optim_wrapper.accumulative_counts': 2, 'default_hooks.checkpoint.interval': 1}
    apis.train(tiny_config(RPCC, scenes, tmp_path, options))
    assert sorted(path.name for path in tmp_path.glob('*.pth')) == ['iter_2.pth', 'iter_4.pth']


def test_a_late_resume_loads_no_earlier_sample(scenes, tmp_path, monkeypatch):
    stream, loaded = Stream(tiny_config(RPCC, scenes, tmp_path).train_dataloader, 'source'), []
    monkeypatch.setattr(type(stream.dataset), '__getitem__', lambda _, n: loaded.append(n) or n)
    next(iter(stream.loader(0, start=160_000)))
    assert len(loaded) == stream.batch_size


class Poison(Hook):
    """Puts NaN into one stream's images at some iterations, and records the model before each."""

    def __init__(self, stream, iterations):
        self.stream, self.iterations, self.states = stream, iterations, []

    def before_train_iter(self, runner, batch_idx, data_batch):
        state = snapshot(runner.model)
        self.states.append(
            {
                key: state[key]
                for key in state
                if state[key].is_floating_point() and 'labeler' not in key
            }
        )
        if batch_idx in self.iterations:
            images = data_batch.get(self.stream, data_batch)['inputs']
            images[0] = images[0] * torch.nan


@pytest.mark.parametrize(
    ('name', 'stream'), [(SOURCE, 'source'), (RPCC, 'source'), (RPCC, 'target')]
)
def test_a_non_finite_loss_reaches_no_weight_and_no_statistic(name, stream, scenes, tmp_path):
    poison, options = Poison(stream, [1]), {'model.batch_norm': 'both'} if name == RPCC else {}
    model = apis.train(tiny_config(name, scenes, tmp_path, options), [poison]).model
    assert_same(poison.states[2], poison.states[1])
    assert not all(
        torch.equal(poison.states[3][key], each) for key, each in poison.states[2].items()
    )
    assert all(each.isfinite().all() for each in model.state_dict().values())


def test_a_loss_that_stays_non_finite_stops_the_run_with_its_name(scenes, tmp_path):
    poison = Poison('source', range(2, 99))
    with pytest.raises(UsageError, match=r'after 20 steps in a row: decode\.loss_ce is not finite'):
        apis.train(tiny_config(RPCC, scenes, tmp_path, {'train_cfg.max_iters': 99}), [poison])
    assert len(poison.states) == 22


def test_an_infinite_loss_with_finite_gradients_stops_the_run_too(scenes, tmp_path, monkeypatch):
    monkeypatch.setattr(
        'mmseg_rpcc.models.RCCLoss.from_sums', lambda *_, **__: torch.tensor(torch.inf)
    )
    with pytest.raises(UsageError, match='loss_rcc is not finite'):
        apis.train(tiny_config(RPCC, scenes, tmp_path, {'train_cfg.max_iters': 30}))


@pytest.mark.parametrize(
    ('option', 'message'),
    [
        ('model.segmentor.decode_head.num_classes=7', 'predicts 7 classes, but .* has 6'),
        ('train_cgf.max_iters=1', 'Did you mean train_cfg'),
        ('train_pipeline.3.prob=0', 'would do nothing'),
        ('train_cfg.max_iter=1', "unexpected keyword argument 'max_iter'"),
        ('model.pseudo_labeler.treshold=1', "unexpected keyword argument 'treshold'"),
        ('test_pipeline.0.to_float32=True', 'would do nothing'),
        ('default_hooks.checkpoint.max_keep_ckpt=1', "got 'max_keep_ckpt'"),
        ('model.momentun=1', 'no option model.momentun'),
        ('target_dataloader.batchsize=1', "unexpected keyword argument 'batchsize'"),
        ('load_from={other}', 'the checkpoint'),
    ],
)
def test_a_mistake_is_one_message_before_training(option, message, scenes, stock, tmp_path):
    tiny_config(RPCC, scenes, tmp_path / 'run').dump(tmp_path / 'mine.py')
    with pytest.raises(SystemExit, match=f'^mmseg-rpcc: error: .*{message}'):
        main(['train', str(tmp_path / 'mine.py'), '--cfg-options', option.format(other=stock[1])])
    assert not list(tmp_path.rglob('*.pth'))


def test_a_slip_in_a_config_file_and_a_foreign_checkpoint_on_a_stock_config(
    scenes, stock, source_checkpoint, tmp_path
):
    cfg = tiny_config(RPCC, scenes, tmp_path)
    cfg.load_form = source_checkpoint
    with pytest.raises(UsageError, match='Did you mean load_from'):
        apis.train(cfg)
    with pytest.raises(UsageError, match='of another network'):
        apis.test(apis.load_config(stock[0], work_dir=tmp_path), source_checkpoint)
    with pytest.raises(UsageError, match="got 'subest'"):
        apis.test(
            tiny_config(RPCC, scenes, tmp_path, {'test_evaluator.subest': ['car']}),
            source_checkpoint,
        )


@pytest.mark.parametrize('side', [9000, 60000])
@pytest.mark.parametrize('loader', ['LoadImageFromFile', 'LoadColourThermal'])
def test_an_image_past_the_limit_is_refused_from_its_header(side, loader, tmp_path):
    def chunk(body):
        return struct.pack('>I', len(body) - 4) + body + struct.pack('>I', zlib.crc32(body))

    header = chunk(b'IHDR' + struct.pack('>IIBBBBB', side, side, 8, 6, 0, 0, 0))
    (tmp_path / 'huge.png').write_bytes(b'\x89PNG\r\n\x1a\n' + header + chunk(b'IDAT'))
    with pytest.raises(UsageError, match=r'huge\.png: .* limit of 80,000,000 pixels'):
        ImageFolderDataset(tmp_path, pipeline=[dict(type=loader)])[0]


def resident_mib():
    return int(Path('/proc/self/statm').read_text().split()[1]) * os.sysconf('SC_PAGE_SIZE') / 2**20


def assert_flat(sizes):
    """The median of the last quarter against that of the second, so that no one reading decides."""
    _, second, _, last = map(np.median, np.array_split(sizes, 4))
    assert last - second < 8


@pytest.mark.slow
def test_memory_stays_flat_over_2000_steps(scenes, tmp_path):
    small = {'num_stages': 1, 'strides': [1], 'dilations': [1], 'out_indices': [0]}
    options = {
        'train_cfg.max_iters': 2000,
        'model.segmentor.backbone': small,
        'model.batch_norm': 'both',
    }
    cfg, sizes = (
        tiny_config(RPCC, scenes, tmp_path, {**options, 'default_hooks.pictures.interval': 400}),
        [],
    )
    cfg.model.segmentor.data_preprocessor.size = (24, 24)
    for loader in (cfg.train_dataloader, cfg.target_dataloader):
        loader.batch_size, loader.dataset.pipeline[2].crop_size = 2, (24, 24)
    apis.train(cfg, [ProgressHook(lambda *_: sizes.append(resident_mib()))])
    assert_flat(sizes)


@pytest.mark.slow
def test_memory_stays_flat_over_a_stream_of_10000_frames(scenes, tmp_path):
    small = {'num_stages': 1, 'strides': [1], 'dilations': [1], 'out_indices': [0]}
    cfg = tiny_config(
        NIGHT, scenes, tmp_path, {'model.backbone': small, 'model.branches': ['interaction']}
    )
    torch.save(MODELS.build(cfg.model).state_dict(), tmp_path / 'bare.pth')
    stream, sizes = apis.CameraStream(cfg, tmp_path / 'bare.pth'), []
    generator = np.random.default_rng(0)
    for _ in range(10_000):
        stream(generator.integers(256, size=(32, 32, 4), dtype=np.uint8))
        sizes.append(resident_mib())
    assert stream.adapter.frames_used == 10_000
    assert_flat(sizes)


def test_a_folder_of_100000_images_opens_none_of_them(tmp_path, monkeypatch):
    names = [f'{number:06}.jpg' for number in range(100_000)]
    monkeypatch.setattr('os.walk', lambda folder, **_: [(folder, [], names)])
    assert len(ImageFolderDataset(tmp_path, pipeline=[dict(type='LoadImageFromFile')])) == 100_000
