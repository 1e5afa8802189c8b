"""Miniature copies of the public downloads."""

import cv2
import numpy as np

PIXELS = np.random.default_rng(0).integers(256, size=(12, 16, 4), dtype=np.uint8)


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
