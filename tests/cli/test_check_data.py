import shutil

from mmseg_rpcc import apis
from mmseg_rpcc.cli import main

import numpy as np
import pytest

from tests.datasets import trees
from tests.helpers import PAPER


@pytest.fixture
def copied(downloads, tmp_path, monkeypatch):
    root = shutil.copytree(
        downloads, tmp_path / '[bold]data', ignore=shutil.ignore_patterns('CamVid')
    )
    monkeypatch.setenv('RPCC_DATA', str(root))
    return root


def failing_report(capsys, *arguments):
    with pytest.raises(SystemExit, match='1'):
        main(['check-data', *map(str, arguments)])
    return capsys.readouterr().out


def test_sound_data_gets_counts_sizes_frequencies_and_progress(downloads, capsys):
    main(['check-data', PAPER])
    printed = capsys.readouterr()
    assert all(
        text in printed.out for text in ('test/acdc_snow', '16x12 (2)', 'traffic sign', 'is sound')
    )
    assert 'target: 2/2' in printed.err
    sets = apis.check_data(apis.load_config(PAPER)).sets
    assert (sets['target'].images, sets['target'].pixels) == (2, {})
    expected = np.bincount(trees.label_of(*trees.TRAIN_IDS).ravel())[:19].tolist()
    assert list(sets['test/foggy_zurich'].pixels.values()) == expected


def test_every_fault_is_reported_at_once(copied, capsys):
    (cut,) = (copied / 'cityscapes/leftImg8bit/train').rglob('*.png')
    cut.write_bytes(cut.read_bytes()[:300])
    (stray,) = (copied / 'cityscapes/gtFine/train').rglob('*.png')
    trees.write(stray, trees.label_of(99))
    absent = [
        *(copied / 'Foggy_Zurich').rglob('*_light.png'),
        *(copied / 'Foggy_Driving').rglob('*Ids.png'),
    ]
    for path in absent:
        path.unlink()
    (small,) = (copied / 'acdc/gt/fog/val').rglob('*.png')
    trees.write(small, trees.label_of(0)[:5])
    shutil.rmtree(copied / 'acdc/rgb_anon/snow')
    report = failing_report(capsys, PAPER)
    assert 'Bad or missing (7)' in report
    for message in (
        f'{cut}: the file is truncated',
        f'{stray}: the label values [99]',
        f'{small}: the label is 16x5',
        *(f'{path}: No such file' for path in absent),
        'Download it from https://acdc',
    ):
        assert report.count(message) == 1


def test_an_image_in_training_and_test_is_flagged_even_as_a_copy(copied, capsys):
    (original,) = (copied / 'cityscapes/leftImg8bit/train').rglob('*.png')
    (copy,) = (copied / 'acdc/rgb_anon/rain/val').rglob('*.png')
    shutil.copy(original, copy)
    report = failing_report(
        capsys, PAPER, '--cfg-options', 'target_dataloader.dataset.split=testv2'
    )
    assert f'{copy} is in test/acdc_rain, and also in train, as {original}\n' in report
    assert 'testv2.png is in test/foggy_zurich, and also in target\n' in report
    assert 'scored on (2)' in report


@pytest.mark.parametrize('kind', ['ImageFolderDataset', 'BaseSegDataset'])
def test_a_users_folder_and_mmsegs_own_datasets_are_checked_alike(kind, tmp_path, capsys):
    for name, values in dict(a=[0, 1], b=[7], c=None, d=None).items():
        trees.write_frame(
            tmp_path / 'images' / f'{name}.png',
            values and tmp_path / 'labels' / f'{name}.png',
            values,
        )
    (tmp_path / 'mine.py').write_text(f"""
train_dataloader = dict(dataset=dict(type='RepeatDataset', times=9, dataset=dict(
    type={kind!r}, data_root={str(tmp_path)!r}, img_suffix='.png',
    data_prefix=dict(img_path='images', seg_map_path='labels'),
    metainfo=dict(classes=['[/road]', 'car']),
    pipeline=[dict(type='LoadImageFromFile'), dict(type='LoadAnnotations')],
)))""")
    report = failing_report(capsys, tmp_path / 'mine.py')
    assert all(
        text in report
        for text in ('missing (3)', 'values [7]', 'c.png', 'd.png', '[/road]', '50.00')
    )
    trees.write(tmp_path / 'labels' / 'a.png', np.dstack([trees.label_of(0, 1)] * 3))
    report = failing_report(capsys, tmp_path / 'mine.py')
    assert ('a.png: the label is RGB' in report) == (kind == 'BaseSegDataset')


def test_a_config_without_data_is_not_called_sound():
    with pytest.raises(SystemExit, match='nothing to check'):
        main(['check-data', 'refinenet-lw_tiny'])
