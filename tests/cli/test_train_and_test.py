import re
import shutil

from mmseg_rpcc.cli import main

import numpy as np
import pytest
from mmseg.apis import inference_model, init_model
from PIL import Image

from tests.helpers import MMSEG_FILES, REPOSITORY, RPCC, SOURCE, run_python

OURS, THEIRS = REPOSITORY / 'tools', MMSEG_FILES / 'tools'


@pytest.fixture(scope='module')
def user_config(scenes, source_checkpoint, tmp_path_factory):
    """A config outside the checkout that inherits from a shipped one."""
    path = tmp_path_factory.mktemp('zoo') / 'mine.py'
    path.write_text(f"""
_base_ = __import__('mmseg_rpcc').find_config({RPCC!r})
train_dataloader = dict(dataset=dict(data_root={str(scenes)!r}))
target_dataloader = test_dataloader = train_dataloader
train_cfg = dict(max_iters=3)
load_from = {source_checkpoint!r}
tta_pipeline = [
    dict(type='LoadImageFromFile'),
    dict(type='TestTimeAug', transforms=[
        [dict(type='RandomFlip', prob=0.0), dict(type='RandomFlip', prob=1.0)],
        [dict(type='LoadAnnotations')],
        [dict(type='PackSegInputs')],
    ]),
]
""")
    return path


@pytest.fixture(scope='module')
def adapted(user_config):
    """Trained by mmseg's own script, in a process that has not imported the plugin."""
    folder = user_config.parent / 'run'
    run_python(THEIRS / 'train.py', user_config, '--work-dir', folder, '--amp', '--resume')
    return folder / 'iter_3.pth'


def miou(log):
    return re.findall(r'mIoU: ([\d.]+)', log)[-1]


def test_mmsegs_tools_and_ours_give_one_score(user_config, adapted, tmp_path):
    run_python(OURS / 'train.py', user_config, '--work-dir', tmp_path, '--amp', '--resume')
    ours = run_python(OURS / 'test.py', user_config, tmp_path / 'iter_3.pth', cwd=tmp_path)
    theirs = run_python(THEIRS / 'test.py', user_config, adapted, cwd=tmp_path)
    assert float(miou(ours)) == pytest.approx(float(miou(theirs)), abs=0.01)


@pytest.mark.parametrize('command', ['train', 'test'])
def test_our_tools_take_mmsegs_flags(command, capsys):
    with pytest.raises(SystemExit):
        main([command, '--help'])
    flags = set(re.findall(r"'(--[\w-]+)'", (THEIRS / f'{command}.py').read_text()))
    assert len(flags) > 5
    assert flags <= set(re.findall(r'--[\w-]+', capsys.readouterr().out))


@pytest.mark.parametrize('tta', [[], ['--tta']])
def test_predictions_and_pictures_are_saved(user_config, adapted, tmp_path, tta):
    flags = ['--work-dir', tmp_path, '--out', tmp_path / 'ids', '--show-dir', tmp_path / 'shown']
    options = ['default_hooks.visualization.interval=1']
    main(['test', *map(str, [user_config, adapted, *flags, *tta]), '--cfg-options', *options])
    assert [Image.open(path).size for path in (tmp_path / 'ids').iterdir()] == [(128, 96)] * 3
    assert len(list((tmp_path / 'shown').rglob('*.png'))) == 3


def test_init_model_opens_a_training_checkpoint(user_config, adapted):
    model = init_model(str(user_config), str(adapted), device='cpu')
    result = inference_model(model, np.zeros((50, 70, 3), np.uint8))
    assert result.pred_sem_seg.shape == (50, 70)
    assert model.dataset_meta['classes'][0] == 'sky'


def test_a_users_mistake_is_one_message(user_config, adapted, scenes, tmp_path):
    (tmp_path / 'target' / 'images').mkdir(parents=True)
    (tmp_path / 'target' / 'images' / 'cut.jpg').write_bytes(b'\xff\xd8')
    in_a_worker = [
        f'target_dataloader.dataset.data_root={tmp_path}',
        'target_dataloader.num_workers=1',
    ]
    on_scenes = f'test_dataloader.dataset.data_root={scenes}'
    for arguments, message in (
        (['test', user_config, 'absent.pth'], 'absent.pth: no such checkpoint'),
        (['test', SOURCE, adapted, '--cfg-options', on_scenes], 'matches nothing'),
        (['train', user_config, '--cfg-options', *in_a_worker], 'cut.jpg: the file is truncated'),
    ):
        with pytest.raises(SystemExit, match=f'^mmseg-rpcc: error: [^\n]*{message}[^\n]*$'):
            main([*map(str, arguments), '--work-dir', str(tmp_path)])


def test_predictions_never_overwrite_each_other(user_config, adapted, scenes, tmp_path):
    for kind in ('images', 'labels'):
        for drive in 'ab':
            shutil.copytree(scenes / 'test' / kind, tmp_path / 'test' / kind / drive)
    flags = ['--out', tmp_path, '--cfg-options', f'test_dataloader.dataset.data_root={tmp_path}']
    with pytest.raises(SystemExit, match='would overwrite each other'):
        main(['test', *map(str, [user_config, adapted, '--work-dir', tmp_path, *flags])])
