"""From a plan file to jobs, with nothing run."""

from mmseg_rpcc import UsageError
from mmseg_rpcc.compare.jobs import Jobs
from mmseg_rpcc.compare.plan import read_plan
from mmseg_rpcc.compare.scheduler import outstanding, slots_for
from mmseg_rpcc.shipped_configs import CONFIG_ROOT

import pytest

from tests.helpers import RPCC, SOURCE

PLAN = f'source: {SOURCE}\nmethods:\n  RPCC: {RPCC}\n'


def jobs_of(text, folder):
    (folder / 'plan.yaml').write_bytes(text.encode())
    return list(map(Jobs(folder).of, read_plan(folder / 'plan.yaml').cells))


def test_methods_times_backbones_times_seeds_share_their_sources(tmp_path):
    extra = f'  baseline: {SOURCE}\nbackbones: [resnet18, mit-b0]\nseeds: [0, 1, 2]\n'
    planned = jobs_of(PLAN + extra, tmp_path)
    todo = outstanding(test for _, test in planned)
    sources = [job for job in todo if job.parent is None]
    assert (len(planned), len(sources), len(todo)) == (12, 6, 6 + 6 + 12)
    assert [training for training, _ in planned[6:]] == sources
    for training, test in planned[:6]:
        assert test.parent is training
        assert training.cfg.model.segmentor.backbone == training.parent.cfg.model.backbone
        assert training.cfg.randomness == training.parent.cfg.randomness
        assert todo.index(training.parent) < todo.index(training) < todo.index(test)


def test_a_sweep_reads_values_as_the_command_line_does(tmp_path):
    sweep = 'sweep:\n  optim_wrapper.optimizer.lr: [1e-3, 2.5E-4]\n  model.patience: [None, 5]\n'
    cfgs = [training.cfg for training, _ in jobs_of(PLAN + sweep, tmp_path)]
    values = [(cfg.optim_wrapper.optimizer.lr, cfg.model.patience) for cfg in cfgs]
    assert values == [(1e-3, None), (1e-3, 5), (2.5e-4, None), (2.5e-4, 5)]


def test_options_reach_every_seed_and_no_other_method_and_names_stay_text(tmp_path):
    plan = f"""
source: {SOURCE}
seeds: [0, 1]
shifts: [1.10]
options: {{model: {{momentum: 0.9}}, optim_wrapper: {{_delete_: true, optimizer: {{type: SGD}}}}}}
methods:
  1.1: {{config: {RPCC}, options: {{model.batch_norm: student}}}}
  1.10: {RPCC}
"""
    cfgs = [training.cfg for training, _ in jobs_of(plan, tmp_path)]
    assert [cfg.model.batch_norm for cfg in cfgs] == ['student'] * 2 + ['frozen'] * 2
    assert [cfg.optim_wrapper for cfg in cfgs] == [dict(optimizer=dict(type='SGD'))] * 4
    cells = read_plan(tmp_path / 'plan.yaml').cells
    assert [(cell.method, cell.shift) for cell in cells[::2]] == [('1.1', '1.10'), ('1.10', '1.10')]


def test_a_folder_changes_with_whatever_its_result_depends_on(tmp_path):
    def folders(text):
        ((training, test),) = jobs_of(text, tmp_path)
        return [job.folder for job in (training.parent, training, test)]

    def changed(text):
        return [ours != theirs for ours, theirs in zip(folders(text), usual)]

    usual = folders(PLAN)
    (tmp_path / 'mine.py').write_text(f"_base_ = __import__('mmseg_rpcc').find_config({RPCC!r})\n")
    mine = PLAN.replace(RPCC, 'mine.py')
    assert changed('\ufeff' + mine.replace('RPCC:', 'no:').replace('\n', '\r\n')) == [False] * 3
    assert changed(PLAN + 'options: {test_dataloader.batch_size: 1}') == [False, False, True]
    assert changed(PLAN + 'source_options: {train_cfg.max_iters: 9}') == [True] * 3
    with open(tmp_path / 'mine.py', 'a') as config:
        config.write('model = dict(momentum=0.5)')
    assert changed(mine) == [False, True, True]
    started = PLAN + f'source_options: {{load_from: {tmp_path}/start.pth}}'
    (tmp_path / 'start.pth').write_bytes(b'one')
    usual = folders(started)
    (tmp_path / 'start.pth').write_bytes(b'two')
    assert changed(started) == [True] * 3


@pytest.mark.parametrize(
    ('text', 'message'),
    [
        ('', 'needs methods'),
        ('methods: [', 'plan.yaml: while parsing'),
        (PLAN + 'seed: 1', "seeds.*got 'seed'"),
        (PLAN + 'seeds: 0, 1', 'whole numbers'),
        (PLAN + 'seeds: [0, 0]', 'different values'),
        (PLAN + f'  RPCC: {SOURCE}', 'RPCC is there twice'),
        (PLAN + 'shifts: [dusk, fog]', 'every shift is the same'),
        (PLAN + 'sweep: {lr: [1, 2]}', 'has no lr'),
        (PLAN + 'sweep: {train_pipeline.3.prob: [0, 1]}', 'would do nothing'),
        (PLAN + 'sweep: {load_from: [a, b]}', 'both a source and load_from'),
        (PLAN + 'sweep: {resume: [true, false]}', 'the same run as another'),
        (PLAN + 'backbones: mit-b0\noptions: {model.segmentor.backbone.x: 1}', 'would do nothing'),
        ('methods: [a.py, b.py]', 'must be lines of'),
        (PLAN + '  other: absent', 'neither a file nor a shipped config'),
        (PLAN + 'title: !!python/name:os.getcwd', 'could not determine a constructor'),
        (f'methods:\n  a: {{config: {SOURCE}, train: false}}', 'needs a source'),
    ],
)
def test_a_wrong_plan_is_refused_before_anything_runs(text, message, tmp_path):
    with pytest.raises(UsageError, match=message):
        jobs_of(text, tmp_path)


@pytest.mark.parametrize(
    'path', sorted((CONFIG_ROOT / 'plans').glob('*.yaml')), ids=lambda p: p.stem
)
def test_a_shipped_plan_gives_each_cell_its_own_test(path, tmp_path):
    cells = [cell for cell in read_plan(path).cells if cell.seed == 0]
    planned = list(map(Jobs(tmp_path).of, cells))
    # Table 6 and 7 each reach the paper's own setting from several sweeps.
    assert len({test for _, test in planned}) >= len(cells) - 2
    if 'night' in path.stem:
        assert all(test.parent.parent is None for _, test in planned)


def test_slots_take_turns_over_the_given_gpus(monkeypatch):
    monkeypatch.setattr('torch.cuda.device_count', lambda: 3)
    monkeypatch.setenv('CUDA_VISIBLE_DEVICES', '4,6,7')
    for gpus, jobs, expected in ((['0', '2'], 2, '4747'), (None, 1, '467'), ([], 1, '')):
        assert ''.join(slot['CUDA_VISIBLE_DEVICES'] for slot in slots_for(gpus, jobs)) == expected
    with pytest.raises(UsageError, match='no GPU 3'):
        slots_for(['3'], 1)
