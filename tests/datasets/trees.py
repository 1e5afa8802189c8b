"""Miniature copies of the public downloads."""

import zlib

import cv2
import numpy as np
from PIL import Image

PIXELS = np.random.default_rng(0).integers(256, size=(12, 16, 4), dtype=np.uint8)
TRAIN_IDS = [*range(19), 255]
CONDITIONS = ('fog', 'night', 'rain', 'snow')


def write(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, pixels)[1].tobytes())


def label_of(*values):
    return np.resize(np.uint8(values), PIXELS.shape[:2])


def write_mfnet(root, counts):
    """``counts`` gives the day and night frames of each list."""
    numbers = iter(range(1, 100000))
    for part, (day, night) in counts.items():
        names = [f'{next(numbers):05}{time}' for time in 'D' * day + 'N' * night]
        for name in names:
            write(root / 'images' / f'{name}.png', PIXELS)
            write(root / 'labels' / f'{name}.png', label_of(*range(9)))
        flips = [f'{name}_flip' for name in names if part == 'train']
        (root / f'{part}.txt').write_text('\n'.join(sorted(names + flips)) + '\n')


def write_kp_crm(root, lists):
    for part, names in lists.items():
        for name in names:
            drive, video, frame = name[: -len('.png')].split('_')
            write(root / 'images' / drive / video / 'visible' / f'{frame}.jpg', PIXELS[..., :3])
            write(root / 'images' / drive / video / 'lwir' / f'{frame}.jpg', PIXELS[..., [3] * 3])
            write(root / 'labels' / name, label_of(0, 11, 13, 18, 19))
        (root / f'{part}.txt').write_text('\n'.join(names))


def write_kp_msuda(root, lists):
    for split, names in lists.items():
        for name in names:
            images = root / 'pseudo_KP' / split
            write(images / name, PIXELS[..., :3])
            write(images / name.replace('visible', 'lwir'), PIXELS[..., [3] * 3])
            write(
                root / 'labels' / split / name.replace('_visible', ''), label_of(0, 11, 13, 18, 19)
            )


def write_frame(image, label=None, values=()):
    """Each image is different, so that none is taken for a copy."""
    write(
        image,
        np.random.default_rng(zlib.crc32(bytes(image))).integers(
            256, size=(12, 16, 3), dtype=np.uint8
        ),
    )
    if label is not None:
        write(label, label_of(*values))


def write_list(path, names):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text('\n'.join(names))


def write_cityscapes(root, images='leftImg8bit', ending='', kind='labelIds'):
    for split in ('train', 'val', 'test'):
        name = f'{split}/bonn/bonn_000000_00001{len(split)}'
        write_frame(
            root / images / f'{name}_leftImg8bit{ending}.png',
            root / 'gtFine' / f'{name}_gtFine_{kind}.png',
            range(34) if kind == 'labelIds' else TRAIN_IDS,
        )


def write_foggy_zurich(root, lists):
    for split, names in lists.items():
        write_list(root / 'lists_file_names' / f'RGB_{split}_filenames.txt', names)
        for name in names:
            label = root / name.replace('RGB', 'gt_labelTrainIds') if 'test' in split else None
            write_frame(root / name, label, TRAIN_IDS)


def write_pairs(root, images, labels, values):
    for image, label in zip(images, labels):
        write_frame(root / image, root / label, values)


def write_adverse(root, folders):
    for number, folder in enumerate(folders):
        name = f'GOPR0351/GOPR0351_frame_{number:06}'
        label = None if 'test' in folder else root / 'gt' / folder / f'{name}_gt_labelTrainIds.png'
        write_frame(root / 'rgb_anon' / folder / f'{name}_rgb_anon.png', label, TRAIN_IDS)
        write_frame(root / 'rgb_anon' / f'{folder}_ref' / f'{name}_ref_rgb_anon.png')


def write_gta5(root):
    write_frame(root / 'images' / '00001.png')
    label = Image.fromarray(label_of(*range(35)))
    label.putpalette(list(PIXELS.ravel()))
    (root / 'labels').mkdir()
    label.save(root / 'labels' / '00001.png')


def write_synthia(root):
    write_frame(root / 'RGB' / '0000000.png')
    classes = label_of(*range(23)).astype(np.uint16)
    write(root / 'GT/LABELS/0000000.png', np.dstack([0 * classes, 3000 + classes, classes]))


def write_all(root):
    """Every dataset that a shipped config reads, where it looks for it."""
    drives = dict(train={'0006R0': 2, '0016E5': 2, '0001TP': 2}, test={'Seq05VD': 161, '0001TP': 2})
    for split, counts in drives.items():
        for name in (f'{drive}_{n}.png' for drive in counts for n in range(counts[drive])):
            write_frame(
                root / 'CamVid' / split / name, root / f'CamVid/{split}annot' / name, range(12)
            )
    write_frame(root / 'real_fog' / 'a.jpg')
    write_mfnet(root / 'ir_seg_dataset', dict(train=(2, 0), val=(1, 0), test=(0, 2)))
    kp = {f'val_{time}': ['set00_V000_visible_I00050.png'] for time in ('day', 'night')}
    write_kp_msuda(root / 'KPdataset', kp)
    write_cityscapes(root / 'cityscapes')
    splits = ('light', 'medium', 'testv1', 'testv2')
    write_foggy_zurich(
        root / 'Foggy_Zurich', {split: [f'RGB/GP01/1.0_{split}.png'] for split in splits}
    )
    images = [
        'leftImg8bit/test/public/a_leftImg8bit.png',
        'leftImg8bit/test_extra/web/b_leftImg8bit.png',
    ]
    labels = [
        'gtFine/test/public/a_gtFine_labelIds.png',
        'gtCoarse/test_extra/web/b_gtCoarse_labelIds.png',
    ]
    write_pairs(root / 'Foggy_Driving', images, labels, range(34))
    for split, names in dict(all=images, dense=images[1:]).items():
        write_list(
            root / f'Foggy_Driving/lists_file_names/leftImg8bit_test{split}_filenames.txt', names
        )
    parts = ('train', 'val', 'test')
    write_adverse(root / 'acdc', [f'{each}/{part}' for each in CONDITIONS for part in parts])
    write_adverse(root / 'dark_zurich', ['train/day', *(f'{part}/night' for part in parts)])
    write_gta5(root / 'gta')
    write_synthia(root / 'synthia')
