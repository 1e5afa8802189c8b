"""Each view, against a formula that shares no code with it."""

import colorsys

from mmseg_rpcc import UsageError
from mmseg_rpcc.uda import Batch
from mmseg_rpcc.uda.views import (
    BlockMask,
    ClassMix,
    FourierRestyle,
    SourceBesideTarget,
    StrongAugmentation,
    colour,
)

import numpy as np
import pytest
import torch
from mmseg.registry import MODELS
from scipy.ndimage import gaussian_filter

from tests.helpers import tiny_segmentor

MEAN, STD = np.array([120.0, 110, 100])[:, None, None], np.array([50.0, 60, 70])[:, None, None]


def batch_of(seed, count=2, size=(12, 15), values=(0, 1, 2, 3), weight=1.0):
    generator = np.random.default_rng(seed)
    images = torch.tensor((generator.uniform(0, 255, (count, 3, *size)) - MEAN) / STD)
    label = torch.tensor(generator.choice(values, (count, *size)))
    return Batch(images, label, (label != 255).double() * weight, label != 255)


def attached(view, bgr_to_rgb=True):
    settings = dict(mean=MEAN.ravel().tolist(), std=STD.ravel().tolist(), bgr_to_rgb=bgr_to_rgb)
    view.attach(
        MODELS.build(tiny_segmentor(data_preprocessor=dict(settings, type='SegDataPreProcessor')))
    )
    return view


@pytest.mark.parametrize('values_of', ['batch', 'image'])
@pytest.mark.parametrize('count', [1, 2, 5, 6])
def test_class_mix_pastes_half_of_the_values_rounded_up(count, values_of):
    torch.manual_seed(count)
    values = [255, *range(count - 1)]
    source, target = batch_of(0, values=values), batch_of(1, values=[7], weight=0.3)
    # The second image has one value, so the two ways to draw differ on it.
    source.label[1] = values[-1]
    chosen, second = set(), []
    for _ in range(60):
        mix = ClassMix(values_of)(target, source)
        pasted = mix.label != 7
        first = set(source.label[0][pasted[0]].tolist())
        assert len(first) == (count + 1) // 2
        assert torch.equal(pasted[0], torch.isin(source.label[0], torch.tensor(list(first))))
        for ours, theirs, own in zip(mix, source, target):
            assert torch.equal(
                ours, torch.where(pasted[:, None] if ours.dim() == 4 else pasted, theirs, own)
            )
        chosen |= first
        second.append(pasted[1].float().mean())
    assert chosen == set(values)
    expected = 1 if values_of == 'image' else ((count + 1) // 2) / count
    assert np.mean(second) == pytest.approx(expected, abs=0.2)


def test_mixing_takes_any_batch_sizes_and_needs_labels():
    source, target = batch_of(0, count=2), batch_of(1, count=3)
    assert len(ClassMix()(target, source).images) == 3
    with pytest.raises(UsageError, match='crops of one size'):
        SourceBesideTarget()(batch_of(1, size=(8, 8)), source)
    for view in (ClassMix(), SourceBesideTarget()):
        with pytest.raises(UsageError, match='pseudo_labeler must be set'):
            view(target._replace(label=None), source)


@pytest.mark.parametrize('seed', range(3))
def test_each_colour_change_is_its_formula(seed):
    generator = np.random.default_rng(seed)
    rgb = np.concatenate([generator.random((200, 3)), np.eye(3), [[0.5] * 3, [0] * 3, [1, 1, 0]]])
    amount = generator.uniform(-0.2, 0.2) if seed else 0.2
    hsv = [colorsys.rgb_to_hsv(*pixel) for pixel in rgb]
    expected = {
        colour.brighten: (rgb + amount).clip(0, 1),
        colour.add_contrast: (rgb * (1 + amount)).clip(0, 1),
        colour.saturate: [colorsys.hsv_to_rgb(h, min(s * (1 + amount), 1), v) for h, s, v in hsv],
        colour.turn_hue: [colorsys.hsv_to_rgb((h + amount) % 1, s, v) for h, s, v in hsv],
    }
    for change in colour.JITTERS:
        ours = change(torch.tensor(rgb)[..., None, None], torch.tensor(amount, dtype=torch.float64))
        np.testing.assert_allclose(ours[..., 0, 0], expected[change], atol=1e-9)


def test_the_short_blur_equals_one_with_a_kernel_of_a_tenth_of_512():
    images, sigma = batch_of(0, size=(60, 70)).images, torch.tensor([0.15, 1.15]).double()
    for image, each, ours in zip(images, sigma.tolist(), colour.blur(images, sigma, 5)):
        expected = gaussian_filter(image, (0, each, each), mode='mirror', truncate=25 / each)
        np.testing.assert_allclose(ours, expected, atol=1e-4)


def test_jitter_and_blur_are_drawn_per_batch_and_their_amounts_per_image(monkeypatch):
    amounts, sigmas = [], []
    monkeypatch.setattr(colour, 'JITTERS', [lambda rgb, amount: amounts.append(amount) or rgb])
    monkeypatch.setattr(colour, 'blur', lambda images, sigma, _: sigmas.append(sigma) or images)
    torch.manual_seed(0)
    view, batch = attached(StrongAugmentation()), batch_of(0)
    for _ in range(1000):
        assert view(batch, batch).label is batch.label
    for drawn, share, bounds in ((amounts, 0.8, (-0.2, 0.2)), (sigmas, 0.5, (0.15, 1.15))):
        assert len(drawn) / 1000 == pytest.approx(share, abs=0.05)
        values = torch.stack(drawn).flatten(1)
        assert (values.min(), values.max()) == pytest.approx(bounds, abs=0.01)
        assert (values[:, 0] != values[:, 1]).all()


@pytest.mark.parametrize('bgr_to_rgb', [True, False])
def test_jitter_works_on_rgb_from_0_to_1(bgr_to_rgb, monkeypatch):
    monkeypatch.setattr(colour, 'JITTERS', [lambda rgb, _: rgb.index_fill(1, torch.tensor(0), 1)])
    view, batch = attached(StrongAugmentation(0.2, 1, blur_probability=0), bgr_to_rgb), batch_of(0)
    expected = batch.images.numpy() * STD + MEAN
    expected[:, 0 if bgr_to_rgb else 2] = 255
    np.testing.assert_allclose(view(batch, batch).images.numpy() * STD + MEAN, expected, atol=1e-3)


@pytest.mark.parametrize('size', [(64, 96), (70, 33)])
def test_whole_blocks_are_zeroed_with_probability_0_7(size):
    torch.manual_seed(0)
    batch = batch_of(0, count=40, size=size)
    masked = BlockMask(block=16)(batch, batch)
    kept = masked.images != 0
    corners = kept[:, :1, ::16, ::16]
    assert torch.equal(
        kept,
        torch.kron(corners.contiguous(), torch.ones(3, 16, 16).bool())[..., : size[0], : size[1]],
    )
    assert corners.float().mean() == pytest.approx(0.3, abs=0.05)
    assert not torch.equal(corners[0], corners[1])
    assert torch.equal(masked.images[kept], batch.images[kept])
    assert masked.weight is batch.weight


def test_mic_on_real_data_sees_one_source_and_one_target_image():
    source, target = batch_of(0), batch_of(1, weight=0.3)
    for ours, first, second in zip(SourceBesideTarget()(target, source), source, target):
        assert torch.equal(ours, torch.stack([first[0], second[0]]))


@pytest.mark.parametrize(('size', 'beta'), [((40, 51), 0.1), ((33, 20), 0.01), ((200, 128), 0.01)])
def test_fda_swaps_the_amplitudes_of_a_centred_square(size, beta):
    source, target = batch_of(0, size=size), batch_of(1, size=size)
    own, other = (
        np.fft.fftshift(np.fft.fft2(each.images.numpy() * STD + MEAN), axes=(2, 3))
        for each in (source, target)
    )
    reach = int(beta * min(size))
    square = (..., *(slice(side // 2 - reach, side // 2 + reach + 1) for side in size))
    own[square] = np.abs(other[square]) * np.exp(1j * np.angle(own[square]))
    expected = np.fft.ifft2(np.fft.ifftshift(own, axes=(2, 3))).real
    ours = attached(FourierRestyle(beta))(source, target).images.numpy() * STD + MEAN
    np.testing.assert_allclose(ours, expected, atol=1e-3)
