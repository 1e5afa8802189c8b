"""The datasets with Cityscapes' classes."""

import os
import shutil

from mmseg_rpcc import UsageError

import numpy as np
import pytest
from mmseg.registry import DATASETS
from PIL import Image

from tests.datasets import trees

PIPELINE = [dict(type='LoadImageFromFile'), dict(type='LoadAnnotations')]
# The trainId of each labelId, as Cityscapes lists them.
X = 255
CITYSCAPES = [X] * 7 + [0, 1, X, X, 2, 3, 4, X, X, X, 5, X, *range(6, 16), X, X, 16, 17, 18]


def build(kind, root, split=None, labels=True, **options):
    pipeline = PIPELINE if labels else PIPELINE[:1]
    return DATASETS.build(
        dict(type=f'{kind}Dataset', data_root=root, split=split, pipeline=pipeline, **options)
    )


def paths(dataset, key='img_path'):
    entries = map(dataset.get_data_info, range(len(dataset)))
    return [os.path.relpath(entry[key], dataset.data_root) for entry in entries]


def first_labels(dataset, count):
    return dataset[0]['gt_seg_map'].ravel()[:count].tolist()


def listed(folder, name):
    return (folder / f'{name}_filenames.txt').read_text().split()


def test_foggy_zurich(real_lists, tmp_path):
    real = real_lists / 'foggy_zurich'
    both = listed(real, 'RGB_sum')
    lists = {split: listed(real, f'RGB_{split}') for split in ('testv1', 'testv2')}
    # A test frame in a training list must not get through.
    lists.update(light=both[:1556], medium=both[1556:] + lists['testv2'][:3])
    trees.write_foggy_zurich(tmp_path, lists)
    counts = dict(light=1556, medium=1498, train=3054, testv1=16, testv2=40)
    assert {s: len(build('FoggyZurich', tmp_path, s, 'test' in s)) for s in counts} == counts
    assert paths(build('FoggyZurich', tmp_path, 'train', labels=False)) == both
    tested = build('FoggyZurich', tmp_path, 'testv2')
    assert paths(tested, 'seg_map_path') == listed(real, 'gt_labelTrainIds_testv2')
    assert first_labels(tested, 20) == trees.TRAIN_IDS
    with pytest.raises(UsageError, match='train has no labels'):
        build('FoggyZurich', tmp_path, 'train')


def test_foggy_driving(real_lists, tmp_path):
    real = real_lists / 'foggy_driving'
    trees.write_pairs(
        tmp_path, listed(real, 'leftImg8bit_testall'), listed(real, 'gt_testall'), range(34)
    )
    (tmp_path / 'lists_file_names').mkdir()
    for path in real.glob('leftImg8bit*'):
        shutil.copyfile(path, tmp_path / 'lists_file_names' / path.name)
    splits = {split: build('FoggyDriving', tmp_path, split) for split in ('all', 'fine', 'dense')}
    assert [len(each) for each in splits.values()] == [101, 33, 21]
    assert paths(splits['dense'], 'seg_map_path') == listed(real, 'gt_testdense')
    assert first_labels(splits['all'], 34) == CITYSCAPES


def test_acdc_as_downloaded_and_flattened(real_lists, tmp_path):
    images, labels = (listed(real_lists / 'acdc', name) for name in ('rgb_val', 'gt_labelIds_val'))
    trees.write_pairs(tmp_path / 'whole', images, labels, trees.TRAIN_IDS)
    trees.write_frame(tmp_path / 'whole' / images[0].replace('/val/', '/val_ref/'))
    assert paths(build('ACDC', tmp_path / 'whole', 'val'), 'seg_map_path') == sorted(labels)
    counts = [len(build('ACDC', tmp_path / 'whole', 'val', conditions=c)) for c in trees.CONDITIONS]
    assert counts == [100, 106, 100, 100]

    flat = (
        [f'{name.split("/")[0]}/val/{os.path.basename(name)}' for name in names]
        for names in (images, labels)
    )
    trees.write_pairs(tmp_path / 'flat', *flat, trees.TRAIN_IDS)
    assert len(build('ACDC', tmp_path / 'flat', 'val')) == 406
    with pytest.raises(UsageError, match='does not tell the conditions apart'):
        build('ACDC', tmp_path / 'flat', 'val', conditions=['fog'])


def test_acdc_needs_every_chosen_condition_and_has_no_test_labels(tmp_path):
    trees.write_adverse(tmp_path, ['fog/test', 'fog/val'])
    assert len(build('ACDC', tmp_path, 'test', labels=False, conditions='fog')) == 1
    for split, conditions, message in (
        ('test', 'fog', 'has no labels'),
        ('val', None, 'night/val is missing'),
        ('val', ['foggy'], 'fog, night, rain, snow'),
    ):
        with pytest.raises(UsageError, match=message):
            build('ACDC', tmp_path, split, conditions=conditions)


@pytest.mark.parametrize('val', ['val/night', 'val'])
def test_dark_zurich_leaves_out_day_frames_and_references(val, tmp_path):
    trees.write_adverse(tmp_path, ['train/night', 'train/day', val])
    trees.write_frame(tmp_path / 'rgb_anon' / val / 'GOPR0356_frame_000321_ref_rgb_anon.png')
    assert len(build('DarkZurichNight', tmp_path, 'train', labels=False)) == 1
    (sample,) = build('DarkZurichNight', tmp_path, 'val')
    assert sample['gt_seg_map'].ravel()[:20].tolist() == trees.TRAIN_IDS


def test_cityscapes_with_either_kind_of_label(tmp_path):
    trees.write_cityscapes(tmp_path, kind='labelTrainIds')
    assert first_labels(build('RawCityscapes', tmp_path, 'val'), 20) == trees.TRAIN_IDS
    trees.write_cityscapes(tmp_path)
    assert first_labels(build('RawCityscapes', tmp_path, 'val'), 34) == CITYSCAPES


def test_foggy_cityscapes_takes_one_density_of_one_rendering(tmp_path):
    for beta in (0.005, 0.01, 0.02):
        trees.write_cityscapes(tmp_path, 'leftImg8bit_foggyDBF', f'_foggy_beta_{beta}')
    dataset = build('FoggyCityscapes', tmp_path, 'val', beta=0.005)
    assert [path[-15:] for path in paths(dataset)] == ['_beta_0.005.png']
    assert first_labels(dataset, 34) == CITYSCAPES
    trees.write_cityscapes(tmp_path, 'leftImg8bit_foggy', '_foggy_beta_0.02')
    assert len(build('FoggyCityscapes', tmp_path, images='leftImg8bit_foggy')) == 1
    with pytest.raises(UsageError, match='choose with images='):
        build('FoggyCityscapes', tmp_path)


def test_gta5_reads_palette_indices_and_fits_a_label_of_another_size(tmp_path):
    trees.write_gta5(tmp_path)
    assert first_labels(build('GTA5', tmp_path), 35) == [*CITYSCAPES, X]
    expected = build('GTA5', tmp_path)[0]['gt_seg_map']
    Image.open(tmp_path / 'labels/00001.png').resize((32, 24)).save(tmp_path / 'labels/00001.png')
    assert np.array_equal(build('GTA5', tmp_path)[0]['gt_seg_map'], expected)


def test_synthia_reads_the_first_of_three_16_bit_channels(tmp_path):
    trees.write_synthia(tmp_path)
    expected = [X, 10, 2, 0, 1, 4, 8, 5, 13, 7, 11, 18, 17, X, X, 6, 9, 12, 14, 15, 16, 3, X]
    assert first_labels(build('Synthia', tmp_path), 23) == expected


def test_a_subset_of_classes_follows_the_stored_ids(tmp_path):
    trees.write_cityscapes(tmp_path)
    dataset = build('RawCityscapes', tmp_path, metainfo=dict(classes=['car', 'road']))
    assert first_labels(dataset, 34) == [{13: 0, 0: 1}.get(each, X) for each in CITYSCAPES]


def test_labels_in_another_datasets_classes(tmp_path):
    trees.write_mfnet(tmp_path, dict(val=(1, 0)))
    dataset = build(
        'MFNet', tmp_path, 'val', as_classes='CityscapesDataset', rename=dict(bike='bicycle')
    )
    assert first_labels(dataset, 9) == [X, 13, 11, 18, X, X, X, X, X]
    assert len(dataset.metainfo['classes']) == len(dataset.metainfo['palette']) == 19
    own = build('MFNet', tmp_path, 'val', as_classes=['warm', 'car'], rename=dict(person='warm'))
    assert first_labels(own, 4) == [X, 1, 0, X]
    # A value that the wider classes would have room for is still not MFNet's.
    trees.write(tmp_path / 'labels' / '00001D.png', trees.label_of(12))
    with pytest.raises(UsageError, match=r'values \[12\] are outside'):
        dataset[0]
    for options, message in (
        (dict(as_classes=['tree']), 'match them with rename'),
        (dict(as_classes=['car'], rename=dict(bicycle='car')), "got 'bicycle'"),
        (dict(as_classes='Cityscapes'), 'a dataset with classes'),
    ):
        with pytest.raises(UsageError, match=message):
            build('MFNet', tmp_path, 'val', **options)


@pytest.mark.parametrize(
    'kind',
    [
        'RawCityscapes',
        'FoggyCityscapes',
        'FoggyZurich',
        'FoggyDriving',
        'ACDC',
        'DarkZurichNight',
        'GTA5',
        'Synthia',
        'CamVid',
        'MFNet',
        'MSRS',
        'KP',
    ],
)
def test_a_missing_download_gets_its_tree_and_its_source(kind, tmp_path):
    with pytest.raises(
        UsageError, match=r'(?s)is missing.*expects.*\n    .*\.png.*Download it from https://'
    ):
        build(kind, tmp_path / 'absent')


def test_nothing_is_written_into_a_download(downloads):
    before = sorted(downloads.rglob('*'))
    for kind, folder in (('RawCityscapes', 'cityscapes'), ('GTA5', 'gta'), ('ACDC', 'acdc')):
        assert build(kind, downloads / folder)[0]['gt_seg_map'].shape == (12, 16)
    assert sorted(downloads.rglob('*')) == before
