import argparse
import functools
import http.server
import os
import pickle
import threading

from mmseg_rpcc import UsageError

import huggingface_hub
import mmengine.optim.scheduler
import numpy as np
import pytest
import safetensors.torch
import torch
from mmengine.config import ConfigDict
from mmengine.logging import HistoryBuffer
from mmengine.runner.checkpoint import CheckpointLoader
from mmseg.models import ResNet

load = CheckpointLoader.load_checkpoint
FORMATS = pytest.mark.parametrize('zipped', [True, False])


class Call:
    def __init__(self, *call):
        self.call = call

    def __reduce__(self):
        return self.call[0], self.call[1:]


def save(content, path, zipped=True):
    torch.save(content, path, _use_new_zipfile_serialization=zipped)
    return str(path)


@FORMATS
def test_everything_that_training_code_saves_is_read(tmp_path, zipped):
    plain = dict(args=argparse.Namespace(lr=1), cfg=ConfigDict(a=[1]), ids={1}, best=np.float32(2))
    weights = dict(a=torch.arange(3).bfloat16(), b=torch.nn.Parameter(torch.ones(2)))
    content = dict(plain=plain, weights=weights, history=HistoryBuffer([1.0, 3.0], [1, 1]))
    loaded = load(save(content, tmp_path / 'a.pth', zipped))
    assert loaded['plain'] == plain
    torch.testing.assert_close(loaded['weights'], weights)
    assert loaded['history'].statistics('mean') == 2


@FORMATS
def test_code_in_a_checkpoint_is_refused_and_not_run(tmp_path, zipped):
    marker = tmp_path / 'ran'
    for call in (
        Call(os.mkdir, str(marker)),
        Call(getattr, HistoryBuffer, '__init__'),
        Call(torch.storage._load_from_bytes, pickle.dumps(Call(os.mkdir, str(marker)))),
    ):
        with pytest.raises(UsageError, match=r'a\.pth: refused'):
            load(save(dict(meta=call), tmp_path / 'a.pth', zipped))
    assert not marker.exists()


def test_torchscript_is_refused(tmp_path):
    torch.jit.trace(torch.nn.ReLU(), torch.ones(1)).save(str(tmp_path / 'a.pt'))
    with pytest.raises(UsageError, match='TorchScript'):
        load(str(tmp_path / 'a.pt'))


def test_the_config_that_resume_would_execute_is_dropped(tmp_path):
    path = save(dict(meta=dict(config='raise SystemExit', iter=3)), tmp_path / 'a.pth')
    assert load(path)['meta'] == dict(iter=3)


@FORMATS
@pytest.mark.parametrize('length', [0, 1, 300])
def test_a_truncated_file_is_named(tmp_path, zipped, length):
    path = save(dict(a=torch.ones(999)), tmp_path / 'cut.pth', zipped)
    os.truncate(path, length)
    with pytest.raises(UsageError, match=r'cut\.pth is truncated'):
        load(path)


def test_downloads_go_through_the_same_loader(tmp_path, monkeypatch):
    monkeypatch.setenv('TORCH_HOME', str(tmp_path / 'cache'))
    monkeypatch.setenv('no_proxy', '127.0.0.1')
    save(dict(history=HistoryBuffer([5.0], [1])), tmp_path / 'good.pth')
    save(dict(meta=Call(os.mkdir, str(tmp_path / 'ran'))), tmp_path / 'bad.pth')
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=str(tmp_path))
    with http.server.HTTPServer(('127.0.0.1', 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            assert load(f'http://127.0.0.1:{server.server_port}/good.pth')['history'].max() == 5
            with pytest.raises(UsageError, match='refused'):
                load(f'http://127.0.0.1:{server.server_port}/bad.pth')
        finally:
            server.shutdown()


def test_a_backbone_starts_from_the_hub_by_name(tmp_path, monkeypatch):
    shape = dict(depth=18, stem_channels=4, base_channels=4)
    weights = ResNet(**shape).state_dict()
    safetensors.torch.save_file(weights, tmp_path / 'model.safetensors')
    hub = {('owner/net.v1', 'model.safetensors'): str(tmp_path / 'model.safetensors')}
    monkeypatch.setattr(huggingface_hub, 'hf_hub_download', lambda *name: hub[name])
    backbone = ResNet(**shape, init_cfg=dict(type='Pretrained', checkpoint='hf://owner/net.v1'))
    backbone.init_weights()
    torch.testing.assert_close(backbone.state_dict(), weights)
    with pytest.raises(UsageError, match='hf://owner/other could not be fetched'):
        load('hf://owner/other')


@pytest.mark.parametrize(
    ('kind', 'options'),
    [
        ('OneCycleLR', dict(eta_max=1, total_steps=9)),
        ('OneCycleLR', dict(eta_max=1, total_steps=9, anneal_strategy='linear')),
        ('MultiStepLR', dict(milestones=[2])),
        ('CosineRestartLR', dict(periods=[2], eta_min=0)),
        ('ReduceOnPlateauLR', dict()),
        ('LinearMomentum', dict()),
    ],
)
def test_the_state_of_mmengines_schedulers_is_read(tmp_path, kind, options):
    optimizer = torch.optim.SGD([torch.ones(1, requires_grad=True)], lr=1, momentum=0.9)
    state = getattr(mmengine.optim.scheduler, kind)(optimizer, **options).state_dict()
    assert load(save(state, tmp_path / 'a.pth')) == state
