"""Several sets, three scales, submissions and pseudo-labels, through the runner."""

import zipfile

from mmseg_rpcc import UsageError, apis
from mmseg_rpcc.cli import main
from mmseg_rpcc.engine.saving import save_weights
from mmseg_rpcc.evaluation import PseudoLabelMetric

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from mmengine.dataset import pseudo_collate
from mmseg.registry import DATASETS, MODELS
from PIL import Image

from tests.helpers import PAPER, build_lively, shrunk_config


@pytest.fixture
def scored(downloads, tmp_path):
    """Return a shrunk config, and a checkpoint whose predictions vary."""

    def prepare(name=PAPER):
        cfg = shrunk_config(name, tmp_path)
        save_weights(tmp_path / 'model.pth', build_lively(cfg.model.segmentor), {})
        return cfg, tmp_path / 'model.pth'

    return prepare


def test_one_run_scores_each_set_as_mmseg_scores_it_alone(scored):
    cfg, checkpoint = scored()
    together = apis.test(cfg, checkpoint)
    sets = cfg.test_dataloader.dataset.sets
    assert len({together[f'{name}/aAcc'] for name in sets}) > 2
    for name, dataset in sets.items():
        cfg.test_dataloader['dataset'] = dict(dataset, pipeline=cfg.test_pipeline)
        cfg.test_evaluator = dict(type='IoUMetric')
        for metric, value in apis.test(cfg, checkpoint).items():
            assert together[f'{name}/{metric}'] == pytest.approx(value, abs=1e-4)


def test_a_set_can_be_left_out_but_not_have_other_classes(scored):
    dataset = scored()[0].test_dataloader.dataset
    dataset.sets.acdc_snow = None
    assert 'acdc_snow' not in DATASETS.build(dataset).names
    dataset.sets.acdc_fog.metainfo = dict(classes=['car'])
    with pytest.raises(UsageError, match='must have the same classes'):
        DATASETS.build(dataset)


def test_what_would_be_scored_wrongly_or_not_at_all_is_refused(scored):
    for key, value, message in (
        ('dataset.metainfo', dict(classes=['sky', 'car']), 'predicts 19 classes, but .* has 2'),
        ('dataset.sets.acdc_fog.pipeline', [], 'takes one for all'),
    ):
        cfg, checkpoint = scored()
        cfg.merge_from_dict({f'test_dataloader.{key}': value})
        with pytest.raises(UsageError, match=message):
            apis.test(cfg, checkpoint)
    with pytest.raises(UsageError, match='has no test set'):
        apis.test(apis.load_config('refinenet-lw_tiny'), checkpoint)


def test_our_miou_is_that_of_cityscapesscripts(scored, downloads, tmp_path):
    official = pytest.importorskip('cityscapesscripts.evaluation.evalPixelLevelSemanticLabeling')
    cfg, checkpoint = scored()
    cfg.test_evaluator.output_dir = str(tmp_path / 'out')
    ours = apis.test(cfg, checkpoint)
    truths = sorted((downloads / 'Foggy_Driving').rglob('*_labelIds.png'))
    label_ids = np.uint8([official.trainId2label[index].id for index in range(19)])
    for truth in truths:
        classes = Image.open(tmp_path / 'out' / f'{truth.name[0]}_leftImg8bit.png')
        Image.fromarray(label_ids[np.array(classes)]).save(tmp_path / truth.name)
    vars(official.args).update(quiet=True, evalInstLevelScore=False, JSONOutput=False)
    predictions = [str(tmp_path / truth.name) for truth in truths]
    theirs = official.evaluateImgLists(predictions, list(map(str, truths)), official.args)
    assert (
        0
        < ours['foggy_driving/mIoU']
        == pytest.approx(100 * theirs['averageScoreClasses'], abs=0.006)
    )


def test_three_scales_average_logits(scored):
    cfg, _ = scored()
    segmentor = build_lively(cfg.model.segmentor)
    batch = pseudo_collate(
        [DATASETS.build(dict(cfg.test_dataloader.dataset, pipeline=cfg.tta_pipeline))[0]]
    )
    views = [images[0] for images in batch['inputs']]
    assert [view.shape[1:] for view in views] == [(12, 16), (10, 13), (7, 9)]
    expected = 0
    for view in views:
        logits = segmentor(view[None] - segmentor.data_preprocessor.mean, mode='tensor')
        for size in (view.shape[1:], (12, 16)):
            logits = F.interpolate(logits, size, mode='bilinear')
        expected = expected + logits[0] / 3
    (merged,) = MODELS.build(dict(cfg.tta_model, module=segmentor)).test_step(batch)
    torch.testing.assert_close(merged.seg_logits.data, expected)
    assert torch.equal(merged.pred_sem_seg.data[0], expected.argmax(0))
    assert merged.set_name == 'foggy_driving'


def test_the_tta_flag_reaches_every_set(scored, tmp_path):
    cfg, checkpoint = scored()
    cfg.dump(tmp_path / 'mine.py')
    for folder, flags in (('one', []), ('three', ['--tta'])):
        main(
            [
                'test',
                *map(str, [tmp_path / 'mine.py', checkpoint, '--out', tmp_path / folder, *flags]),
            ]
        )
    pairs = [
        [np.array(Image.open(tmp_path / f / path.name)) for f in ('one', 'three')]
        for path in (tmp_path / 'one').iterdir()
    ]
    assert len(pairs) == 6
    assert not all(np.array_equal(*pair) for pair in pairs)


def test_an_acdc_submission_holds_this_runs_train_ids(scored, tmp_path):
    cfg, checkpoint = scored('rpcc_refinenet-lw-r101_acdc-submission')
    cfg.dump(tmp_path / 'mine.py')
    (tmp_path / 'out' / 'labelTrainIds').mkdir(parents=True)
    (tmp_path / 'out' / 'labelTrainIds' / 'older.png').touch()
    main(['test', *map(str, [tmp_path / 'mine.py', checkpoint, '--out', tmp_path / 'out'])])
    names = zipfile.ZipFile(tmp_path / 'out' / 'submission.zip').namelist()
    assert names == [f'labelTrainIds/GOPR0351_frame_{n:06}_rgb_anon.png' for n in (2, 5, 8, 11)]
    for name in names:
        classes = Image.open(tmp_path / 'out' / name)
        assert (classes.mode, classes.size) == ('L', (16, 12))
        assert np.max(classes) < 19


@pytest.mark.parametrize('seed', range(3))
def test_pseudo_label_precision_and_coverage(seed):
    generator = np.random.default_rng(seed)
    logits, truth = (
        3 * generator.normal(size=(4, 5, 8, 9)),
        generator.choice([0, 1, 2, 255], (4, 8, 9)),
    )
    labelers = dict(
        sure=dict(type='ConfidenceLabeler'),
        low=dict(type='DEPL', threshold=-4),
        half=dict(type='DEPL'),
    )
    metric = PseudoLabelMetric(labelers)
    metric.dataset_meta = dict(classes='abcde')
    for z, y in zip(torch.tensor(logits), torch.tensor(truth)):
        metric.process({}, [dict(seg_logits=dict(data=z), gt_sem_seg=dict(data=y[None]))])
    ours, total = metric.evaluate(4), np.exp(logits).sum(1)
    for name, kept in dict(
        sure=np.exp(logits).max(1) / total >= 0.9, low=-np.log(total) <= -4
    ).items():
        right = (logits.argmax(1) == truth)[kept & (truth != 255)]
        assert ours[f'precision.{name}'] == pytest.approx(100 * right.mean(), abs=0.006)
        assert ours[f'coverage.{name}'] == pytest.approx(100 * kept[truth != 255].mean(), abs=0.006)
    assert ours['coverage.half'] == pytest.approx(50, abs=10)
