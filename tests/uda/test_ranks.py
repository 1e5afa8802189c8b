"""Two CPU processes over loopback."""

import os
import re
import sys

from mmseg_rpcc import UsageError, apis

import pytest
import torch
from mmengine.registry import init_default_scope

from tests.datasets.trees import write_all
from tests.helpers import (
    DAY,
    NIGHT,
    REPOSITORY,
    RPCC,
    assert_same,
    build_uda,
    make_batch,
    run_python,
    sgd,
    shrunk_config,
    snapshot,
    tiny_config,
)

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(torch.cuda.is_available(), reason='the ranks here are CPUs'),
]
METHODS = ['continued', 'rpcc', 'fda', 'daen', 'dacs', 'daformer', 'hrda', 'mic', 'steady']
# Those whose step depends on no draw and no batch statistic.
EXACT = dict(
    rpcc={},
    share=dict(pseudo_labeler=dict(type='ConfidentShareLabeler', threshold=0.3)),
    fda=dict(source_passes=[dict(views=[dict(type='FourierRestyle')])]),
    daen=dict(source_passes=[{}, dict(features=[dict(type='RankMatching', layers=['conv1'])])]),
)


def train_on(items, **options):
    model = build_uda(patience=None, **options)
    optimizer = sgd(model)
    for step in range(3):
        model.train_step(make_batch(step, items=items), optimizer)
    return snapshot(model)


def one_rank(rank, folder, scenes):
    init_default_scope('mmseg')
    os.environ.update(LOCAL_RANK=str(rank), RPCC_DATA=str(folder / 'data'))
    torch.set_num_threads(1)
    torch.distributed.init_process_group('gloo', f'file://{folder}/store', rank=rank, world_size=2)
    seen = {name: train_on([2 * rank, 2 * rank + 1], **EXACT[name]) for name in EXACT}
    # No pixel of the second rank passes.
    starved = dict(type='DEPL', threshold=-1e9 if rank else 1e9)
    seen['starved'] = train_on([rank], pseudo_labeler=starved)

    configs = {'three-branch': tiny_config(DAY, scenes, folder / 'day')}
    for method in METHODS:
        (folder / f'{method}-{rank}').mkdir()
        name = f'{method}_refinenet-lw-r18_camvid-day-to-dusk'
        configs[method] = shrunk_config(name, folder / f'{method}-{rank}')
    for name, cfg in configs.items():
        cfg.merge_from_dict({'launcher': 'pytorch', 'train_cfg.max_iters': 3})
        seen[f'run {name}'] = snapshot(apis.train(cfg).model.module)
    with pytest.raises(UsageError, match='is sequential'):
        apis.test(
            tiny_config(NIGHT, scenes, folder, dict(launcher='pytorch')), folder / 'day/iter_3.pth'
        )
    torch.save(seen, folder / f'{rank}.pth')
    torch.distributed.destroy_process_group()


@pytest.fixture(scope='module')
def ranks(scenes, tmp_path_factory):
    folder = tmp_path_factory.mktemp('ranks')
    write_all(folder / 'data')
    torch.multiprocessing.spawn(one_rank, (folder, scenes), nprocs=2)
    return [torch.load(folder / f'{rank}.pth') for rank in range(2)]


@pytest.mark.parametrize('name', EXACT)
def test_two_ranks_equal_one_with_both_batches(name, ranks):
    assert_same(ranks[0][name], ranks[1][name])
    torch.testing.assert_close(
        ranks[0][name], train_on(range(4), **EXACT[name]), rtol=1e-4, atol=1e-5
    )


@pytest.mark.parametrize('name', [*METHODS, 'three-branch'])
def test_students_teachers_statistics_and_calibration_agree(name, ranks):
    first, second = (each[f'run {name}'] for each in ranks)
    assert first.get('optimizer_steps', 3) == 3
    assert_same(first, second)


def test_a_rank_with_no_reliable_pixel_keeps_step(ranks):
    assert ranks[0]['starved']['optimizer_steps'] == 3
    assert_same(ranks[0]['starved'], ranks[1]['starved'])


def launched(script, *arguments):
    port = str(20000 + os.getpid() % 20000)
    path = f'{os.path.dirname(sys.executable)}{os.pathsep}{os.environ["PATH"]}'
    environment = dict(os.environ, PORT=port, PATH=path)
    return run_python(REPOSITORY / 'tools' / script, *arguments, python='bash', env=environment)


def test_the_launch_scripts_train_and_score_as_one_process_does(
    scenes, source_checkpoint, tmp_path
):
    options = {'load_from': source_checkpoint, 'log_level': 'INFO', 'test_dataloader.batch_size': 1}
    cfg = tiny_config(RPCC, scenes, tmp_path / 'run', options)
    cfg.dump(tmp_path / 'mine.py')
    launched('dist_train.sh', tmp_path / 'mine.py', 2)
    # Three images, so one rank gets a repeated one that must not count.
    log = launched('dist_test.sh', tmp_path / 'mine.py', tmp_path / 'run/iter_4.pth', 2)
    alone = apis.test(cfg, tmp_path / 'run/iter_4.pth')['mIoU']
    assert float(re.findall(r' mIoU: ([\d.]+)', log)[0]) == pytest.approx(alone, abs=0.011)


def test_adapt_runs_a_stock_model_under_torchrun(stock, scenes, tmp_path):
    flags = ['--target', scenes / 'target/images', '--work-dir', tmp_path, '--iters', 1]
    launcher = ['-m', 'torch.distributed.run', '--nproc_per_node=2', '--master_addr=127.0.0.1']
    launcher.append(f'--master_port={20001 + os.getpid() % 20000}')
    log = run_python(
        *launcher, '-m', 'mmseg_rpcc', 'adapt', *stock, *flags, '--launcher', 'pytorch'
    )
    assert log.count('Report: ') == 1
    assert (tmp_path / 'adapted' / 'model.pth').exists()
