"""Loading and augmenting colour-thermal pairs, through ImageFolderDataset."""

from mmseg_rpcc import UsageError
from mmseg_rpcc.datasets import ImageFolderDataset, RandomTrim

import cv2
import numpy as np
import pytest
from mmseg.registry import TRANSFORMS
from PIL import Image, ImageOps

LOAD, LABELS = dict(type='LoadColourThermal'), dict(type='LoadAnnotations')
PIXELS = np.random.default_rng(0).integers(256, size=(12, 16, 4), dtype=np.uint8)
COLOUR, THERMAL = PIXELS[..., :3], PIXELS[..., 3]
DEEP = PIXELS.astype(np.uint16) * 257


def folder(root, files, pipeline=(LOAD,), **options):
    for name, pixels in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(pixels, np.ndarray):
            pixels = cv2.imencode((root / name).suffix.lower(), pixels)[1].tobytes()
        (root / name).write_bytes(pixels)
    keys = dict(img_path='rgb', thermal_path='ir', seg_map_path='labels')
    prefix = {key: name for key, name in keys.items() if (root / name).exists()}
    options = {'data_prefix': prefix, 'metainfo': dict(classes=list('abcd')), **options}
    return ImageFolderDataset(root, pipeline=pipeline, **options)


@pytest.mark.parametrize(
    'files',
    [
        {'rgb/a.png': PIXELS},
        {'rgb/a.PNG': DEEP},
        {'rgb/a.tif': PIXELS},
        {'rgb/a.tiff': DEEP},
        {'rgb/夜 (1)/a.png': COLOUR, 'ir/夜 (1)/a.bmp': THERMAL, 'ir/.DS_Store': b''},
        {'rgb/a.png': DEEP[..., :3], 'ir/a.tif': DEEP[..., 3]},
        {'rgb/a.png': PIXELS, 'ir/a.png': np.dstack([THERMAL] * 3)},
        {'rgb/a.png': COLOUR, 'ir/a.png': np.dstack([THERMAL] * 3 + [COLOUR[..., 0]])},
        {'rgb/a.png': COLOUR, 'ir/a.png': np.dstack([DEEP[..., 3]] * 3)},
        {'rgb/a.png': COLOUR, 'ir/a.tif': THERMAL.astype(np.float32)},
    ],
)
def test_every_way_to_store_a_pair_loads_alike(files, tmp_path):
    np.testing.assert_allclose(folder(tmp_path, files)[0]['img'], PIXELS, atol=1e-4)


@pytest.mark.parametrize('suffix', ['png', 'tif', 'webp'])
@pytest.mark.parametrize('orientation', range(1, 9))
def test_a_four_channel_file_from_pillow_is_turned_upright(orientation, suffix, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = orientation
    (tmp_path / 'rgb').mkdir()
    image = Image.fromarray(PIXELS[..., [2, 1, 0, 3]])
    image.save(tmp_path / 'rgb' / f'a.{suffix}', exif=exif, lossless=True, exact=True)
    image.info['exif'] = exif.tobytes()
    expected = np.array(ImageOps.exif_transpose(image))[..., [2, 1, 0, 3]]
    assert np.array_equal(folder(tmp_path, {})[0]['img'], expected)


def test_a_tiff_whose_fourth_channel_is_not_marked_as_alpha(tmp_path):
    (tmp_path / 'rgb').mkdir()
    Image.frombytes('RGBX', (16, 12), PIXELS[..., [2, 1, 0, 3]].tobytes()).save(
        tmp_path / 'rgb/a.tif'
    )
    assert np.array_equal(folder(tmp_path, {})[0]['img'], PIXELS)


def test_raw_counts_keep_every_level_and_can_be_stretched(tmp_path):
    files = {'rgb/a.png': COLOUR, 'ir/a.png': THERMAL.astype(np.uint16) + 21000}
    np.testing.assert_allclose(
        folder(tmp_path, files)[0]['img'][..., 3] * 257, files['ir/a.png'], 1e-6
    )
    stretched = folder(tmp_path, {}, [dict(LOAD, thermal_range=(21100, 21151))])[0]['img']
    np.testing.assert_allclose(stretched[..., 3], ((THERMAL - 100.0) * 5).clip(0, 255), atol=1e-3)


def test_thermal_beside_colour_is_told_by_its_suffix(tmp_path):
    files = {'rgb/a_rgb.png': COLOUR, 'rgb/a_ir.png': THERMAL}
    options = dict(data_prefix=dict(img_path='rgb', thermal_path='rgb'), img_suffix='_rgb.png')
    dataset = folder(tmp_path, files, thermal_suffix='_ir.png', **options)
    assert np.array_equal([each['img'] for each in dataset], [PIXELS])
    with pytest.raises(UsageError, match='a folder of their own'):
        folder(tmp_path, {}, **options)


@pytest.mark.parametrize('depth', [1, 257])
@pytest.mark.parametrize('seed', range(8))
def test_augmentation_keeps_the_three_aligned_and_thermal_as_it_was(seed, depth, tmp_path):
    np.random.seed(seed)
    label = np.random.randint(4, size=(4, 5), dtype=np.uint8).repeat(24, 0).repeat(24, 1)
    thermal = (label * 60).astype(np.uint8 if depth == 1 else np.uint16) * depth
    files = {'rgb/a.png': np.dstack([label * 80] * 3), 'ir/a.png': thermal, 'labels/a.png': label}
    moves = [
        dict(type='RandomResize', scale=(120, 96), ratio_range=(0.8, 2), keep_ratio=True),
        dict(type='RandomTrim'),
        dict(type='RandomFlip', prob=0.5),
        dict(type='RandomRotate', prob=0.5, degree=20),
        dict(type='RandomCrop', crop_size=(60, 60)),
        dict(type='Pad', size=(64, 64)),
    ]
    tints = [
        dict(type='PhotoMetricDistortion'),
        dict(type='RandomChoice', transforms=[[dict(type='AdjustGamma', gamma=2)]]),
        dict(type='ColourOnly', transforms=[dict(type='CLAHE')]),
    ]
    samples = []
    for extra in ([], tints):
        np.random.seed(seed)
        samples.append(folder(tmp_path, files, [LOAD, LABELS, *moves, *extra])[0])
    plain, tinted = (each['img'] for each in samples)
    label = samples[0]['gt_seg_map']
    for channel, step in ((0, 80), (3, 60)):
        assert ((plain[..., channel] / step).round() == label)[label != 255].mean() > 0.88
    assert np.array_equal(tinted[..., 3], plain[..., 3])
    assert not np.array_equal(tinted[..., :3], plain[..., :3])


def test_a_trim_takes_up_to_a_tenth_of_each_side():
    np.random.seed(0)
    grid = np.dstack(np.mgrid[:40, :60])
    corners = np.array([RandomTrim()(dict(img=grid))['img'][[0, -1], [0, -1]] for _ in range(200)])
    assert corners.min(0).tolist() == [[0, 0], [35, 53]]
    assert corners.max(0).tolist() == [[4, 6], [39, 59]]


@pytest.mark.parametrize(
    ('files', 'steps', 'message'),
    [
        ({'rgb/a.png': COLOUR}, [], 'a.png: there is no fourth channel'),
        ({'rgb/a.png': PIXELS | np.uint8([0, 0, 0, 255])}, [], 'a.png .* blank fourth channel'),
        ({'rgb/a.png': COLOUR, 'ir/b.png': THERMAL}, [], 'a.png needs one file'),
        ({'rgb/a.png': COLOUR, 'ir/a.png': THERMAL[:6]}, [], 'ir/a.png: .* is 16x6, but'),
        ({'rgb/a.png': COLOUR, 'ir/a.png': COLOUR}, [], 'ir/a.png: .* false colour'),
        ({'rgb/a.png': COLOUR, 'ir/a.png': b'\x89PNG'}, [], 'ir/a.png: the file is truncated'),
        (
            {'rgb/a.png': COLOUR, 'ir/a.tif': THERMAL.astype(np.int16) * 99},
            [],
            'a.tif: the scale of int16',
        ),
        ({'rgb/a.png': b''}, [], 'a.png: the file is truncated'),
        ({'rgb/a.png': PIXELS}, [dict(type='Resize', scale=8, backend='pillow')], 'transparency'),
        (
            {'rgb/a.png': PIXELS},
            [dict(type='ColourOnly', transforms=[dict(type='Resize', scale=8)])],
            'would part colour from thermal',
        ),
    ],
)
def test_a_bad_pair_is_named(files, steps, message, tmp_path):
    with pytest.raises(UsageError, match=message):
        folder(tmp_path, files, [LOAD, *steps])[0]


@pytest.mark.parametrize('kind', [np.uint8, np.float32])
def test_exposure_scales_the_colours_and_the_thermal_contrast(kind):
    image = np.random.default_rng(0).integers(80, 160, (9, 7, 4)).astype(kind)
    options = dict(type='RandomExposure', colour=(0.25, 0.25), thermal=(1.5, 1.5))
    changed = TRANSFORMS.build(dict(options, prob=1))(dict(img=image))['img']
    mean = image[..., 3].mean()
    expected = np.dstack([image[..., :3] / 4, mean + 1.5 * (image[..., 3] - mean)])
    assert changed.dtype == kind
    np.testing.assert_allclose(changed, expected, atol=0.501)
    assert np.allclose(TRANSFORMS.build(dict(options, prob=0))(dict(img=image))['img'], image)
