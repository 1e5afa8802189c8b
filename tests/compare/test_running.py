"""Whole comparisons, in real processes."""

from pathlib import Path

from mmseg_rpcc import apis
from mmseg_rpcc.cli import main
from mmseg_rpcc.engine import memory

import numpy as np
import pytest

from tests.helpers import RPCC, SOURCE, run_python, tiny_config


@pytest.mark.slow
def test_it_survives_a_failure_skips_what_is_done_and_reruns_what_changed(scenes, tmp_path, capsys):
    for name, shipped in dict(source=SOURCE, rpcc=RPCC).items():
        tiny_config(shipped, scenes, tmp_path).dump(tmp_path / f'{name}.py')
    plan, root = tmp_path / 'plan.yaml', tmp_path / 'out'

    def run(momentum):
        plan.write_text(
            'source: source.py\nmethods:\n  baseline: source.py\n  RPCC:\n    config: rpcc.py\n'
            f'    sweep: {{model.momentum: [0.5, {momentum}]}}\n'
        )
        main(['compare', str(plan), '--work-dir', str(root), '--jobs', '2'])

    with pytest.raises(SystemExit, match='1 of 3 runs failed'):
        run(7)
    printed = capsys.readouterr()
    assert 'need 6 more runs' in printed.err
    assert 'model.momentum lies between 0 and 1' in (root / 'results.md').read_text(
        encoding='utf-8'
    )
    run(0.9)
    assert 'need 2 more runs' in capsys.readouterr().err

    messages = []
    baseline, adapted, _ = apis.compare(
        plan, root, report=lambda *each: messages.append(each)
    ).outcomes
    assert messages == [('3 results need 0 more runs', 0, 0)]
    assert min(adapted.seconds, adapted.peak_gib) > 0
    trained = apis.load_config(Path(adapted.folder, 'config.py'))
    assert (trained.load_from, trained.model.momentum) == (f'{baseline.folder}/iter_4.pth', 0.5)
    by_hand = apis.test(apis.load_config(tmp_path / 'rpcc.py'), f'{adapted.folder}/iter_4.pth')
    assert adapted.metrics['mIoU'] == pytest.approx(by_hand['mIoU'], abs=0.05)


def test_a_runs_peak_memory_is_not_its_callers():
    ballast = np.ones(2**30, np.uint8)
    code = 'import runpy, sys; print(runpy.run_path(sys.argv[1])["peak_memory"]())'
    assert 2**25 < int(run_python('-c', code, memory.__file__)) < ballast.nbytes
