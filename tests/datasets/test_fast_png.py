from mmseg_rpcc import UsageError
from mmseg_rpcc.datasets.transforms.checked_loading import CheckedLoadAnnotations, CheckedLoadImage
from mmseg_rpcc.datasets.transforms.fast_png import png_colour, png_ids

import cv2
import numpy as np
import pytest
from mmcv.transforms import LoadImageFromFile
from mmseg.datasets import LoadAnnotations
from PIL import Image, PngImagePlugin


def pixels(seed, *channels, limit=256):
    generator = np.random.default_rng(seed)
    return generator.integers(limit, size=(*generator.integers(2, 40, 2), *channels)).astype(
        'uint8'
    )


def turned():
    exif = Image.Exif()
    exif[0x0112] = 6
    return exif


def with_gamma():
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b'gAMA', (20000).to_bytes(4, 'big'))
    return chunks


def by_pillow(mode, **options):
    return lambda path, given: Image.fromarray(given).convert(mode).save(path, **options)


IMAGES = dict(
    pillow=(True, by_pillow('RGB')),
    opencv=(True, cv2.imwrite),
    gamma=(True, by_pillow('RGB', pnginfo=with_gamma())),
    transparent_colour=(True, by_pillow('RGB', transparency=(1, 2, 3))),
    turned=(False, by_pillow('RGB', exif=turned())),
    alpha=(False, by_pillow('RGBA')),
    grey=(False, by_pillow('L')),
    palette=(False, by_pillow('P')),
    deep=(False, lambda path, given: cv2.imwrite(path, given.astype('uint16') * 257)),
    misnamed=(False, by_pillow('RGB', format='JPEG')),
)


@pytest.mark.parametrize('seed', range(3))
@pytest.mark.parametrize('kind', IMAGES)
def test_an_image_is_what_mmsegs_loader_gives(kind, seed, tmp_path):
    path, (is_fast, save) = str(tmp_path / 'straße.PNG'), IMAGES[kind]
    save(path, pixels(seed, 3))
    assert (png_colour(path) is not None) == is_fast
    ours, stock = (
        loader(to_float32=seed == 1)(dict(img_path=path))
        for loader in (CheckedLoadImage, LoadImageFromFile)
    )
    np.testing.assert_equal(ours, stock)
    assert ours['img'].dtype == stock['img'].dtype and ours['img'].flags.writeable


@pytest.mark.parametrize('reduce_zero_label', [False, True])
@pytest.mark.parametrize('colours', [0, 16, 256])
@pytest.mark.parametrize('transparent', [False, True])
def test_a_label_is_what_mmsegs_loader_gives(transparent, colours, reduce_zero_label, tmp_path):
    path, label = str(tmp_path / 'label.png'), Image.fromarray(pixels(colours, limit=9))
    if colours:
        label.putpalette(bytes(range(255, -1, -1))[:colours] * 3)
    label.save(path, **(dict(transparency=0) if transparent else {}))
    # With few colours, a pixel has under 8 bits.
    assert (png_ids(path) is None) == (colours == 16)
    entry = dict(seg_map_path=path, reduce_zero_label=reduce_zero_label, ignore_index=255)
    ours, stock = (
        loader()(dict(entry, seg_fields=[], label_map={n: n for n in range(9)}))['gt_seg_map']
        for loader in (CheckedLoadAnnotations, LoadAnnotations)
    )
    np.testing.assert_equal(ours, stock)


@pytest.mark.parametrize('seed', range(20))
def test_a_damaged_image_is_named_or_else_read_whole(seed, tmp_path):
    path, image, generator = tmp_path / 'image.png', pixels(seed, 3), np.random.default_rng(seed)
    data = bytearray(cv2.imencode('.png', image)[1])
    place = generator.integers(len(data))
    data[place] ^= 0x5A
    path.write_bytes(data[:place] if seed % 2 else data)
    try:
        loaded = CheckedLoadImage()(dict(img_path=str(path)))['img']
    except UsageError as error:
        assert str(path) in str(error)
    else:
        np.testing.assert_equal(loaded, image)


@pytest.mark.parametrize('side', [0, 2**15, 2**31])
@pytest.mark.parametrize('place', [16, 20])
def test_a_damaged_size_is_named(place, side, tmp_path):
    path = tmp_path / 'image.png'
    data = bytearray(cv2.imencode('.png', np.zeros((1024, 2048, 3), 'uint8'))[1])
    data[place : place + 4] = side.to_bytes(4, 'big')
    path.write_bytes(data)
    with pytest.raises(UsageError, match=r'image\.png'):
        CheckedLoadImage()(dict(img_path=str(path)))
