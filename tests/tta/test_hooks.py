import re
from pathlib import Path

from mmseg_rpcc import UsageError, apis
from mmseg_rpcc.cli import main
from mmseg_rpcc.tta.methods import METHODS

import numpy as np
import pytest
from mmengine.runner import Runner
from mmseg.apis import inference_model, init_model
from PIL import Image

from tests.helpers import (
    DAY,
    MMSEG_FILES,
    NIGHT,
    RPCC,
    assert_same,
    run_python,
    snapshot,
    tiny_config,
)


@pytest.fixture
def night(scenes, tmp_path):
    def configure(kind='NightTTAHook', seed=0, **options):
        hooks = [dict(type=kind, **{'lr': 0.01, **options})] if kind else []
        overrides = {'test_dataloader.batch_size': 2, 'randomness.seed': seed}
        return tiny_config(NIGHT, scenes, tmp_path, dict(overrides, custom_hooks=hooks))

    return configure


def test_each_hook_changes_the_scores_in_its_own_way_and_never_the_checkpoint(
    night, day_checkpoint
):
    before = Path(day_checkpoint).read_bytes()
    kinds = [None, *(f'{method}Hook' for method in METHODS)]
    scores = [str(apis.test(night(kind), day_checkpoint)) for kind in kinds]
    assert len(set(scores)) == len(kinds)
    assert Path(day_checkpoint).read_bytes() == before


def test_the_seed_fixes_the_order_of_the_frames(night, day_checkpoint):
    first, again, other = (str(apis.test(night(seed=s), day_checkpoint)) for s in (0, 0, 1))
    assert first == again != other


def test_mmsegs_tool_gives_our_score(night, day_checkpoint, tmp_path):
    night().dump(tmp_path / 'mine.py')
    options = ['--cfg-options', 'log_level=INFO']
    log = run_python(MMSEG_FILES / 'tools/test.py', tmp_path / 'mine.py', day_checkpoint, *options)
    assert 'NightTTA adapted on 5 of 5 frames' in log
    (theirs,) = re.findall(r' mIoU: ([\d.]+)', log)
    assert float(theirs) == pytest.approx(apis.test(night(), day_checkpoint)['mIoU'], abs=0.01)


def test_saved_weights_hold_the_adaptation_without_a_hook(night, day_checkpoint, scenes, tmp_path):
    cfg = night('BatchStatisticsHook', save_to='new/adapted.pth')
    cfg.test_dataloader.batch_size = 5
    online, saved = apis.test(cfg, day_checkpoint), tmp_path / 'new' / 'adapted.pth'
    assert apis.test(night(None), saved)['mIoU'] == pytest.approx(online['mIoU'], abs=0.5)
    assert abs(apis.test(night(None), day_checkpoint)['mIoU'] - online['mIoU']) > 2
    assert list(saved.parent.iterdir()) == [saved]
    model = init_model(cfg, str(saved), device='cpu')
    result = inference_model(model, str(scenes / 'night' / 'images' / 'night_0000.png'))
    assert result.pred_sem_seg.shape == (96, 128)
    assert model.dataset_meta['classes'][-1] == 'person'


@pytest.mark.parametrize('kind', ['NightTTAHook', 'CoTTAHook'])
def test_validation_adapts_and_leaves_no_trace(kind, scenes, tmp_path):
    runs = []
    for hooks in ([], [dict(type=kind, lr=0.01)]):
        options = {'train_cfg.val_interval': 1, 'optim_wrapper.accumulative_counts': 2}
        cfg = tiny_config(DAY, scenes, tmp_path, dict(options, custom_hooks=hooks))
        cfg.update(val_cfg={}, val_dataloader=cfg.test_dataloader, val_evaluator=cfg.test_evaluator)
        runner = apis.train(cfg)
        runs.append((snapshot(runner.model), runner.message_hub.get_scalar('val/aAcc').data[0]))
        assert 'val_step' not in vars(runner.model)
    assert_same(runs[0][0], runs[1][0])
    assert not np.array_equal(runs[0][1], runs[1][1])


def test_a_second_test_starts_afresh(night, day_checkpoint):
    cfg = night()
    cfg.load_from = day_checkpoint
    runner = Runner.from_cfg(cfg)
    assert str(runner.test()) == str(runner.test())


@pytest.mark.parametrize('kind', ['BatchStatisticsHook', 'TentHook', 'CoTTAHook'])
def test_a_fog_model_adapts_and_loads_what_it_saved(kind, scenes, source_checkpoint, tmp_path):
    plain = tiny_config(RPCC, scenes, tmp_path)
    hooked = tiny_config(RPCC, scenes, tmp_path, dict(custom_hooks=[dict(type=kind, save_to='a')]))
    before = apis.test(plain, source_checkpoint)['aAcc']
    assert apis.test(hooked, source_checkpoint)['aAcc'] != before
    assert apis.test(plain, tmp_path / 'a')['aAcc'] != before


def test_what_would_lose_data_or_adapt_nothing_is_refused(night, day_checkpoint, scenes, tmp_path):
    (tmp_path / 'link.pth').symlink_to(day_checkpoint)
    twice, dark = night(), night()
    twice.custom_hooks.append(dict(type='TentHook'))
    (tmp_path / 'night' / 'images').mkdir(parents=True)
    (tmp_path / 'night' / 'labels').symlink_to(scenes / 'night' / 'labels')
    black = np.array(Image.open(scenes / 'night' / 'images' / 'night_0000.png'))
    black[..., :3] = 0
    Image.fromarray(black).save(tmp_path / 'night' / 'images' / 'night_0000.png')
    dark.test_dataloader.dataset.data_root = str(tmp_path)
    for cfg, message in (
        (night(save_to=day_checkpoint), 'is the checkpoint being adapted'),
        (night(save_to='link.pth'), 'is the checkpoint being adapted'),
        (night(save_to='.'), 'is a folder'),
        (twice, 'only one can run'),
        (dark, 'adapted on 0 of 1 frames'),
    ):
        with pytest.raises(UsageError, match=message):
            apis.test(cfg, day_checkpoint)


def test_pictures_need_no_training_data(night, day_checkpoint, tmp_path):
    cfg = night()
    cfg.train_dataloader.dataset.data_root = 'absent'
    cfg.default_hooks.visualization.update(draw=True, interval=1)
    apis.test(cfg, day_checkpoint)
    assert len(list(tmp_path.rglob('test_night_*.png'))) == 5


def test_a_wrong_option_stops_training_before_it_starts(night, tmp_path):
    with pytest.raises(UsageError, match="got 'rate'"):
        apis.train(night(rate=1))
    assert not list(tmp_path.glob('*.pth'))


def test_test_time_augmentation_is_not_mixed_with_adaptation(night, day_checkpoint, tmp_path):
    cfg = night()
    cfg.tta_pipeline = cfg.test_pipeline
    cfg.dump(tmp_path / 'mine.py')
    with pytest.raises(SystemExit, match='cannot run with --tta'):
        main(['test', str(tmp_path / 'mine.py'), day_checkpoint, '--tta'])
