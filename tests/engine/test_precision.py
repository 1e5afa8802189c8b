from mmseg_rpcc import UsageError
from mmseg_rpcc.engine import precision

import pytest
import torch
from mmengine.optim import OptimWrapper

CPU, GPU = torch.device('cpu'), torch.device('cuda')
PLAIN, AMP = dict(type='OptimWrapper'), dict(type='AmpOptimWrapper', loss_scale='dynamic')
BFLOAT16 = dict(type='BFloat16OptimWrapper')


@pytest.mark.parametrize(
    ('capability', 'expected'),
    [((6, 1), PLAIN), ((7, 5), dict(AMP, dtype='float16')), ((8, 0), BFLOAT16), ((9, 0), BFLOAT16)],
)
def test_a_gpu_gets_its_native_half_precision(capability, expected, monkeypatch):
    monkeypatch.setattr(torch.cuda, 'get_device_capability', lambda device: capability)
    assert precision.with_precision(AMP, 'auto', GPU) == expected


@pytest.mark.parametrize(
    ('native', 'config', 'asked', 'expected'),
    [
        (True, PLAIN, 'auto', BFLOAT16),
        (False, PLAIN, 'auto', PLAIN),
        (True, PLAIN, 'float32', PLAIN),
        (True, AMP, 'float32', BFLOAT16),
        (False, AMP, 'auto', PLAIN),
        (False, dict(AMP, dtype='bfloat16'), 'auto', BFLOAT16),
        (False, dict(type=OptimWrapper), 'bfloat16', BFLOAT16),
        (False, dict(type='mmengine.OptimWrapper'), 'bfloat16', BFLOAT16),
        (True, dict(type='TheirOwn'), 'auto', dict(type='TheirOwn')),
    ],
)
def test_on_a_cpu(native, config, asked, expected, monkeypatch):
    monkeypatch.setattr(precision, '_cpu_has_bfloat16', lambda: native)
    assert precision.with_precision(config, asked, CPU) == expected


@pytest.mark.parametrize('asked', ['bf16', 'float16'])
def test_an_impossible_precision_is_refused(asked):
    with pytest.raises(UsageError, match='bfloat16'):
        precision.with_precision(PLAIN, asked, CPU)
