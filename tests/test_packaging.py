import os
import shutil
import zipfile

from mmseg_rpcc.shipped_configs import CONFIG_ROOT

import pytest

from tests.helpers import REPOSITORY, RPCC, run_python


@pytest.mark.slow
def test_a_wheel_holds_the_configs_and_trains_by_name_outside_the_checkout(scenes, tmp_path):
    litter = shutil.ignore_patterns('.*', 'data', 'work_dirs', 'build', '*.egg-info')
    source = shutil.copytree(REPOSITORY, tmp_path / 'source', ignore=litter)
    run_python('-m', 'build', '--no-isolation', '--outdir', tmp_path, source)
    shutil.rmtree(source)
    site = tmp_path / 'site'
    with zipfile.ZipFile(next(tmp_path.glob('*.whl'))) as wheel:
        wheel.extractall(site)

    shipped = site / 'mmseg_rpcc' / 'configs'
    assert {path.relative_to(shipped) for path in shipped.rglob('*.[py][ya]*')} == {
        path.relative_to(CONFIG_ROOT)
        for path in CONFIG_ROOT.rglob('*.[py][ya]*')
        if path.suffix != '.pyc'
    }
    metadata = next(site.glob('*.dist-info/METADATA')).read_text().splitlines()
    required = [line.split()[1] for line in metadata if 'Requires-Dist' in line and ';' not in line]
    assert required == ['filelock', 'huggingface_hub', 'kornia-rs<0.3,>=0.2', 'rich', 'safetensors']

    outside = dict(cwd=tmp_path, env=dict(os.environ, PYTHONPATH=str(site)))
    found = run_python('-c', f'import mmseg_rpcc as m; print(m.find_config({RPCC!r}))', **outside)
    assert found.startswith(str(shipped))
    options = [f'{stream}_dataloader.dataset.data_root={scenes}' for stream in ('train', 'target')]
    options += ['load_from=None', 'train_cfg.max_iters=2']
    command = 'from mmseg_rpcc.cli import main; main()'
    run_python('-c', command, 'train', RPCC, '--cfg-options', *options, **outside)
    assert (tmp_path / 'work_dirs' / RPCC / 'iter_2.pth').exists()
