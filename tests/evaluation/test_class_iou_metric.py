from mmseg_rpcc import UsageError
from mmseg_rpcc.evaluation import ClassIoUMetric

import numpy as np
import pytest
import torch
from mmseg.evaluation import IoUMetric

CLASSES = ['road', 'car', 'person', 'unseen']
OUTPUTS = dict(sem_seg='', colour='.colour', interaction='.interaction')


def score(metric, samples):
    metric.dataset_meta = dict(classes=CLASSES)
    for batch in (samples[:3], samples[3:]):
        metric.process({}, batch)
    return metric.evaluate(len(samples))


@pytest.mark.parametrize('seed', range(3))
def test_each_output_is_scored_over_all_classes_and_the_subset(seed):
    generator = np.random.default_rng(seed)
    label = generator.choice([0, 1, 2, 255], (5, 1, 9, 7))
    maps = {name: generator.integers(3, size=label.shape) for name in OUTPUTS}
    fields = {'gt_sem_seg': label, **{f'pred_{name}': maps[name] for name in maps}}
    samples = [{k: dict(data=torch.tensor(v[n])) for k, v in fields.items()} for n in range(5)]
    ours = score(ClassIoUMetric(subset=['car', 'person']), samples)
    for name, infix in OUTPUTS.items():
        said, true = maps[name][label != 255], label[label != 255]
        iou = [
            100 * ((said == c) & (true == c)).sum() / ((said == c) | (true == c)).sum()
            for c in range(3)
        ]
        assert ours[f'IoU{infix}.person'] == pytest.approx(iou[2], abs=0.006)
        assert ours[f'mIoU{infix}'] == pytest.approx(np.mean(iou), abs=0.006)
        assert ours[f'mIoU{infix}.subset'] == pytest.approx(np.mean(iou[1:]), abs=0.006)
    assert ours['mIoU'] == pytest.approx(score(IoUMetric(), samples)['mIoU'], abs=1e-4)
    assert not any('thermal' in key for key in ours)


def test_a_subset_of_other_classes_is_refused():
    with pytest.raises(UsageError, match='bike'):
        score(ClassIoUMetric(subset=['bike']), [])


def test_absent_classes_are_left_out_and_those_only_predicted_score_zero():
    def samples(said):
        maps = dict(pred_sem_seg=[[0, 1], [1, said]], gt_sem_seg=[[0, 1], [1, 1]])
        return [{key: dict(data=torch.tensor([value])) for key, value in maps.items()}]

    assert score(ClassIoUMetric(), samples(1))['mIoU'] == 100
    scores = score(ClassIoUMetric(without=['person']), samples(2))
    assert scores['mIoU'] == pytest.approx(100 * (1 + 2 / 3 + 0) / 3, abs=0.006)
    assert scores['mIoU.subset'] == pytest.approx(100 * (1 + 2 / 3) / 2, abs=0.006)
