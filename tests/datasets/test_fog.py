from mmseg_rpcc.datasets import RenderFog

import numpy as np
import pytest


def fog(image, path='a/frame.png', **options):
    return RenderFog(**options)(dict(img=image.copy(), img_path=path))['img']


@pytest.mark.parametrize('seed', range(4))
def test_matches_the_scattering_model(seed):
    generator = np.random.default_rng(seed)
    image = generator.integers(256, size=(generator.integers(9, 60), 7, 3), dtype=np.uint8)
    b, a = generator.uniform(1.4, 2.2), generator.uniform(0.7, 0.85)
    foggy = fog(image, density=(b, b), airlight=(a, a))
    for row, pixels in enumerate(image.astype(np.float64)):
        t = np.exp(-b * 0.06 / max(row / len(image) - 0.5, 0.06))
        assert np.abs(foggy[row] - (pixels * t + 255 * a * (1 - t))).max() <= 0.501
    assert foggy.dtype == np.uint8


def test_the_frame_alone_seeds_the_fog():
    image = np.zeros((8, 8, 3), np.uint8)
    assert (fog(image, 'here/a.png') == fog(image, 'there/a.jpg')).all()
    assert (fog(image, 'a.png') != fog(image, 'b.png')).any()
    assert (fog(image, 'a.png') != fog(image, 'a.png', seed=1)).any()


def test_default_ranges():
    black, white = np.zeros((2, 1, 3), np.float32), np.full((2, 1, 3), 255, np.float32)
    low, high = (
        np.array([fog(image, f'{n}.png')[0, 0, 0] for n in range(300)]) for image in (black, white)
    )
    transmission = (high - low) / 255
    density, airlight = -np.log(transmission), low / 255 / (1 - transmission)
    assert [density.min(), density.max()] == pytest.approx([1.4, 2.2], abs=0.02)
    assert [airlight.min(), airlight.max()] == pytest.approx([0.70, 0.85], abs=0.005)
