import pytest
import torch
from mmengine.registry import init_default_scope

from tests.helpers import assert_same, build_uda, make_batch, sgd, snapshot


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
