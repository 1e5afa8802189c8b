import csv
import math

from mmseg_rpcc.apis.comparing import write_results
from mmseg_rpcc.compare.plan import Cell
from mmseg_rpcc.compare.summary import Outcome, summarise

import numpy as np
import pytest
from PIL import Image

ODD = '=a|b_ & $x^{$ <i>'


def outcome(method, shift, seed, score=None):
    cell = Cell(method, '', '', shift, seed, '', {}, None, {}, None)
    if score is None:
        return Outcome(cell, {}, None, None, '', 'out of memory')
    metrics = {'mIoU': score, 'IoU.car': score / 2, 'IoU.bus': math.nan, 'IoU.thermal.car': 1.0}
    return Outcome(cell, metrics, 60.0 + seed, 1.5, '', None)


@pytest.fixture(scope='module')
def written(tmp_path_factory):
    scores = {
        ('RPCC', 'dusk'): [30, 33, 39],
        ('RPCC', 'fog'): [20, None, 22],
        (ODD, 'dusk'): [None] * 3,
        (ODD, 'fog'): [5, 5, 5],
    }
    outcomes = [
        outcome(*key, seed, score) for key in scores for seed, score in enumerate(scores[key])
    ]
    root = tmp_path_factory.mktemp('results')
    write_results(root, summarise('Mine', outcomes, []), outcomes)
    return root


def test_markdown_has_means_deviations_classes_costs_and_failures(written):
    text = (written / 'results.md').read_text(encoding='utf-8')
    assert f'| RPCC | 34.0 ± {np.std([30, 33, 39], ddof=1):.1f} | 21.0 ± 1.4 (2 of 3) |' in text
    assert r'| =a\|b\_ \& \$x^{\$ \<i\> | failed | 5.0 ± 0.0 |' in text
    assert '## IoU by class dusk\n\n| method | car | bus |' in text
    assert all(
        part in text
        for part in ('| RPCC | 17.0 ± 2.3 | - |', '61.0 ± 1.0 | 1.5', '- out of memory')
    )


def test_latex_csv_and_the_plot_keep_names_as_text(written):
    latex = (written / 'results.tex').read_text()
    assert (
        r'=a\textbar{}b\_ \& \$x\textasciicircum{}\{\$ \textless{}i\textgreater{} & failed' in latex
    )
    assert r'RPCC & 34.0 $\pm$ 4.6' in latex
    summary, runs = (
        list(csv.DictReader((written / name).open())) for name in ('results.csv', 'runs.csv')
    )
    assert (summary[0]['metric'], float(summary[0]['mean']), summary[0]['runs']) == (
        'dusk mIoU',
        34,
        '3',
    )
    assert (len(runs), runs[-1]['method'], runs[-1]['IoU.car']) == (12, f"'{ODD}", '2.5')
    assert Image.open(written / 'results.png').width > 600
