import os

from mmseg_rpcc import apis

import pytest
import torch
from mmengine.registry import init_default_scope

from tests.helpers import RPCC, assert_same, build_uda, make_batch, sgd, snapshot, tiny_config


def train_on(items):
    model = build_uda().to(memory_format=torch.channels_last)
    optimizer = sgd(model)
    for step in range(3):
        model.train_step(make_batch(step, items=items), optimizer)
    return snapshot(model)


def one_rank(rank, folder):
    init_default_scope('mmseg')
    torch.distributed.init_process_group('gloo', f'file://{folder}/store', rank=rank, world_size=2)
    torch.save(train_on([2 * rank, 2 * rank + 1]), folder / f'{rank}.pth')
    torch.distributed.destroy_process_group()


@pytest.mark.slow
def test_two_ranks_agree_and_equal_one_rank_with_both_batches(tmp_path):
    torch.multiprocessing.spawn(one_rank, (tmp_path,), nprocs=2)
    first, second = (torch.load(tmp_path / f'{rank}.pth') for rank in range(2))
    assert_same(first, second)
    torch.testing.assert_close(first, train_on(range(4)), rtol=1e-4, atol=1e-5)


def one_runner(rank, folder, scenes):
    os.environ['LOCAL_RANK'] = str(rank)
    torch.distributed.init_process_group('gloo', f'file://{folder}/store', rank=rank, world_size=2)
    options = {'launcher': 'pytorch', 'model_wrapper_cfg.device_ids': None}
    model = apis.train(tiny_config(RPCC, scenes, folder, options)).model.module
    state = dict(model.named_parameters(), threshold=model.pseudo_labeler.calibrated_threshold)
    torch.save(dict(state, steps=model.optimizer_steps), folder / f'{rank}.pth')
    torch.distributed.destroy_process_group()


@pytest.mark.slow
@pytest.mark.skipif(torch.cuda.is_available(), reason='DDP is set up for CPUs here')
def test_ranks_agree_under_the_runners_ddp_wrapper(scenes, tmp_path):
    torch.multiprocessing.spawn(one_runner, (tmp_path, scenes), nprocs=2)
    first, second = (torch.load(tmp_path / f'{rank}.pth') for rank in range(2))
    assert first['steps'] == 4
    assert_same(first, second)
