import json

from mmseg_rpcc.cli import main

import pytest
from PIL import Image


@pytest.mark.slow
@pytest.mark.parametrize('seed', range(3))
def test_rpcc_beats_source_only_training_of_the_same_length(seed, tmp_path, capsys):
    main(['demo', 'fog', '--work-dir', str(tmp_path), '--seed', str(seed)])
    results = json.loads((tmp_path / 'results.json').read_text())
    assert results['adapted'] > max(results['source_only'], results['before'])
    for run, by_class in results['class_iou'].items():
        assert sum(by_class.values()) / 6 == pytest.approx(results[run], abs=0.02)
    printed = capsys.readouterr().out
    assert all(word in printed for word in ('synthetic', 'pavement', f'{results["adapted"]:.1f}'))
    assert Image.open(tmp_path / 'comparison.png').width > 800
    assert not (tmp_path / 'data' / 'target' / 'labels').exists()


@pytest.mark.slow
def test_night_tta_beats_the_source_model_at_night(tmp_path, capsys):
    main(['demo', 'night', '--work-dir', str(tmp_path)])
    results = json.loads((tmp_path / 'results.json').read_text())
    assert results['adapted'] > results['source_only'] + 5
    assert results['adapted'] != results['batch_statistics']
    printed = capsys.readouterr().out
    assert all(word in printed for word in ('synthetic', 'person', f'{results["adapted"]:.1f}'))
    assert Image.open(tmp_path / 'comparison.png').width > 800
