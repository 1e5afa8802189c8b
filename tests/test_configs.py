"""Every shipped config, and a user's config built on one or on mmseg's."""

import re
from pathlib import Path

from mmseg_rpcc import UsageError, apis, find_config
from mmseg_rpcc.shipped_configs import CONFIG_ROOT

import numpy as np
import pytest
from mmengine.runner import Runner

from tests.helpers import PAPER, REPOSITORY, RPCC, shrunk_config

# The demos' configs run in the other tests.
SHIPPED = sorted(
    path.stem for path in CONFIG_ROOT.glob('*/*.py') if path.parent.name not in ('_base_', 'demo')
)
FIRSTS = {min(folder.glob('*.py'), default=folder).stem for folder in CONFIG_ROOT.iterdir()}


# `make test` takes the first of each folder.
@pytest.mark.parametrize(
    'name',
    [pytest.param(name, marks=[] if name in FIRSTS else pytest.mark.slow) for name in SHIPPED],
)
def test_each_config_trains_and_tests(name, downloads, tmp_path):
    cfg = shrunk_config(name, tmp_path)
    if cfg.train_dataloader is None:
        cfg.custom_hooks[0].batches = 2
        metrics = Runner.from_cfg(cfg).test()
    else:
        assert np.isfinite(apis.train(cfg).message_hub.get_scalar('train/loss').current())
        metrics = apis.test(cfg, tmp_path / 'iter_1.pth')
    scores = [metrics[key] for key in metrics if key.endswith(('mIoU', 'coverage.energy'))]
    assert all(0 <= score <= 100 for score in scores)
    assert scores or list(tmp_path.glob('*/submission.zip'))


def test_the_papers_config_has_the_papers_settings():
    cfg = apis.load_config(PAPER)
    assert (cfg.model.momentum, cfg.model.pseudo_labeler.threshold) == (0.999, -15)
    assert [loss.get('loss_weight', 1) for loss in cfg.model.target_passes[0].losses] == [1, 0.05]
    assert cfg.optim_wrapper.optimizer == dict(type='SGD', lr=6e-4, momentum=0.9, weight_decay=1e-5)
    assert cfg.optim_wrapper.paramwise_cfg.custom_keys.head.lr_mult == 10
    assert (cfg.train_cfg.max_iters, cfg.param_scheduler[0].power) == (60000, 0.9)
    for loader, kind in ((cfg.train_dataloader, 'RawCity'), (cfg.target_dataloader, 'FoggyZurich')):
        assert (loader.batch_size, loader.dataset.split) == (4, 'train')
        assert loader.dataset.type.startswith(kind)
        assert loader.dataset.pipeline[3].crop_size == (600, 600)


@pytest.mark.parametrize(('folder', 'count'), [('rpcc_ablations', 8), ('night_tta_ablations', 17)])
def test_no_two_ablations_are_alike(folder, count):
    configs = [apis.load_config(path) for path in (CONFIG_ROOT / folder).glob('*.py')]
    assert len({str((cfg.model, cfg.get('custom_hooks'))) for cfg in configs}) == count


def test_names_are_unique_and_resolve_in_every_spelling():
    paths = list(CONFIG_ROOT.rglob('*.py'))
    assert [find_config(path.stem) for path in paths] == [str(path) for path in paths]
    spellings = [RPCC, f'{RPCC}.py', f'demo/{RPCC}', Path('demo', f'{RPCC}.py'), find_config(RPCC)]
    assert len({find_config(each) for each in spellings}) == 1


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(UsageError, match='\n  rpcc_refinenet-lw-r18_camvid-day-to-dusk'):
        find_config('rpcc_refinenet-r18_camvid-to-dusk')


def test_the_documented_pseudo_labeller_trains(downloads, tmp_path, monkeypatch):
    page = (REPOSITORY / 'docs' / 'extending.md').read_text()
    module, config = re.findall(r'```python\n(.*?)```', page, re.DOTALL)
    assert len((module + config).splitlines()) < 30
    (tmp_path / 'margin_labeler.py').write_text(module)
    (tmp_path / 'mine.py').write_text(config)
    monkeypatch.syspath_prepend(tmp_path)
    cfg = shrunk_config(tmp_path / 'mine.py', tmp_path)
    cfg.model.patience = None  # An untrained teacher has next to no margin.
    log = apis.train(cfg).message_hub
    assert 0 < log.get_scalar('train/margin').current() < 1
    assert log.get_scalar('train/target.decode.loss_depl').current() > 0


def test_the_documented_lines_adapt_a_stock_mmseg_model(stock, scenes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path('source.py').write_text(stock[0].read_text())
    Path('source.pth').symlink_to(stock[1])
    Path('foggy').symlink_to(scenes / 'target' / 'images')
    manual = (REPOSITORY / 'docs' / 'configs.md').read_text()
    Path('rpcc.py').write_text(re.search(r'```python\n(.*?)```', manual, re.DOTALL)[1])
    log = apis.train(apis.load_config('rpcc.py', {'train_cfg.max_iters': 2})).message_hub
    assert log.get_scalar('train/kept_share').min() > 0
    assert log.get_scalar('train/target.aux.loss_rcc').current() > 0
