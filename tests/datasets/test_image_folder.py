import os

from mmseg_rpcc import UsageError
from mmseg_rpcc.datasets import ImageFolderDataset

import numpy as np
import pytest
from PIL import Image

from tests.datasets.trees import write_frame

LOAD = [dict(type='LoadImageFromFile')]
GREY = np.random.default_rng(0).integers(256, size=(40, 60), dtype=np.uint8)
IDS = GREY % 3


def write(path, image=GREY, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(path, **options)


def labelled(root, images='images', **options):
    return ImageFolderDataset(
        root,
        dict(img_path=images, seg_map_path='labels'),
        metainfo=dict(classes=['a', 'b', 'c']),
        pipeline=[*LOAD, dict(type='LoadAnnotations')],
        **options,
    )


def test_finds_every_image_and_no_litter(tmp_path):
    names = ['a.JPG', 'b.jpeg', 'c (1) [x].webp', 'd.bmp', 'e.tif', 'x/a.png', 'y/a.png', '霧.png']
    for name in [*names, '.thumbnails/a.png']:
        write(tmp_path / name)
    for name in ['.DS_Store', '._a.JPG', 'Thumbs.db', 'notes.txt']:
        (tmp_path / name).write_text('litter')
    (tmp_path / 'x' / 'loop').symlink_to(tmp_path)
    dataset = ImageFolderDataset(tmp_path, pipeline=LOAD)
    assert [os.path.relpath(item['img_path'], tmp_path) for item in dataset] == names


def test_follows_links_to_other_folders(tmp_path):
    write(tmp_path / 'elsewhere' / 'a.png')
    (tmp_path / 'root').mkdir()
    (tmp_path / 'root' / 'drive').symlink_to(tmp_path / 'elsewhere')
    assert len(ImageFolderDataset(tmp_path / 'root')) == 1


def test_every_way_of_saving_an_image_loads_alike(tmp_path):
    for mode in ('L', 'LA', 'RGB', 'RGBA', 'P'):
        write(tmp_path / f'{mode}.png', Image.fromarray(GREY).convert(mode))
    for name in ('clear.png', 'clear.tif'):
        write(tmp_path / name, np.dstack([GREY, GREY, GREY, GREY // 2]))
    write(tmp_path / 'deep.png', GREY.astype(np.uint16) * 257)
    write(tmp_path / 'deep.tif', GREY.astype(np.uint16) * 257)
    for item in ImageFolderDataset(tmp_path, pipeline=LOAD):
        np.testing.assert_array_equal(item['img'], np.dstack([GREY] * 3), item['img_path'])


def test_exif_rotation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    write(tmp_path / 'a.jpg', np.rot90(GREY).copy(), exif=exif, quality=100)
    image = ImageFolderDataset(tmp_path, pipeline=LOAD)[0]['img']
    assert np.abs(image[..., 0].astype(int) - GREY).max() < 5


@pytest.mark.parametrize('mode', ['L', 'P', 'RGB', 'RGBA', 'LA', 'I;16'])
def test_every_way_of_saving_a_label_loads_alike(tmp_path, mode):
    write(tmp_path / 'images' / 'x' / 'a.b.JPG')
    label = Image.fromarray(IDS.astype(np.uint16) if mode == 'I;16' else IDS)
    label = label if mode == 'I;16' else label.convert(mode)
    if mode == 'P':
        label.putpalette([9, 99, 199, 50, 0, 0, 0, 70, 0])
    write(tmp_path / 'labels' / 'x' / 'a.b.PNG', label)
    np.testing.assert_array_equal(labelled(tmp_path)[0]['gt_seg_map'], IDS)


def test_labels_below_the_image_folder_are_not_images(tmp_path):
    write(tmp_path / 'a.jpg')
    write(tmp_path / 'labels' / 'a.png', IDS)
    assert len(labelled(tmp_path, images='')) == 1


@pytest.mark.parametrize(
    ('labels', 'message'),
    [
        ({'b.png': IDS}, r'a\.png needs one file .* there is none'),
        ({'a.png': IDS, 'a.bmp': IDS}, 'several match'),
        ({'a.png': IDS[:30]}, r'a\.png: the label is 60x30, but its image is 60x40'),
        ({'a.png': IDS + 5}, r'a\.png: the label values \[5, 6, 7\]'),
        ({'a.png': IDS.astype(np.uint16) + 256}, r'a\.png: the label values \[256, 257, 258\]'),
        ({'a.png': np.dstack([IDS, IDS, GREY])}, r'a\.png: the label is colour-coded'),
    ],
)
def test_a_bad_label_is_named_with_its_fault(tmp_path, labels, message):
    write(tmp_path / 'images' / 'a.png')
    for name, label in labels.items():
        write(tmp_path / 'labels' / name, label)
    with pytest.raises(UsageError, match=message):
        labelled(tmp_path)[0]


@pytest.mark.parametrize('name', ['a.jpg', 'a.png', 'a.webp', 'a.bmp', 'a.tif'])
@pytest.mark.parametrize('share', [0, 0.7])
def test_a_truncated_image_is_named(tmp_path, name, share):
    write(tmp_path / name)
    os.truncate(tmp_path / name, int(share * os.path.getsize(tmp_path / name)))
    with pytest.raises(UsageError, match=f'{name}: the file is truncated'):
        ImageFolderDataset(tmp_path, pipeline=LOAD)[0]


def test_an_empty_or_missing_folder_is_named(tmp_path):
    with pytest.raises(UsageError, match='holds no images'):
        ImageFolderDataset(tmp_path)
    with pytest.raises(UsageError, match=r'absent.*no such folder'):
        ImageFolderDataset(tmp_path / 'absent')


def test_labels_are_not_taken_for_images(tmp_path):
    write(tmp_path / 'drive' / 'images' / 'a.JPG')
    write(tmp_path / 'drive' / 'Masks' / 'a.png', IDS)
    with pytest.raises(UsageError, match='Masks looks like a folder of labels'):
        ImageFolderDataset(tmp_path)
    assert len(ImageFolderDataset(tmp_path, img_suffix='.jpg')) == 1


def test_suffixes_pair_files_as_in_mmseg(tmp_path):
    write(tmp_path / 'images' / 'a_rgb.png')
    write(tmp_path / 'labels' / 'a_ids.png', IDS)
    write(tmp_path / 'labels' / 'a_colour.png')
    dataset = labelled(tmp_path, img_suffix='_rgb.png', seg_map_suffix='_ids.png')
    np.testing.assert_array_equal(dataset[0]['gt_seg_map'], IDS)


def test_a_list_narrows_the_folder(tmp_path):
    for name in ('a.JPG', 'b.png', 'sub/a.b.png'):
        write_frame(tmp_path / name)
    (tmp_path / 'list.txt').write_bytes('\ufeffsub\\a.b\r\n\r\na.JPG \r\n'.encode())
    dataset = ImageFolderDataset(tmp_path, ann_file='list.txt')
    assert [each['img_path'] for each in dataset] == [
        f'{tmp_path}/sub/a.b.png',
        f'{tmp_path}/a.JPG',
    ]
    (tmp_path / 'list.txt').write_text('a\nc')
    with pytest.raises(UsageError, match='c names 0 images'):
        ImageFolderDataset(tmp_path, ann_file='list.txt')
