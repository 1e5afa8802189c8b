from mmseg_rpcc import UsageError, apis

import cv2
import numpy as np
import pytest
import torch
from PIL import Image

from tests.helpers import DAY, NIGHT, RPCC, SOURCE, tiny_config


@pytest.fixture
def files(scenes):
    return sorted((scenes / 'night' / 'images').iterdir())


def test_it_predicts_what_the_hook_does_at_batch_one(scenes, day_checkpoint, files, tmp_path):
    options = {'test_dataloader.batch_size': 1, 'test_dataloader.sampler.shuffle': False}
    options.update({'custom_hooks.0.lr': 0.05, 'test_evaluator.output_dir': str(tmp_path)})
    cfg = tiny_config(NIGHT, scenes, tmp_path, options)
    apis.test(cfg, day_checkpoint)
    stream = apis.CameraStream(cfg, day_checkpoint, precision='float32')
    for path in files:
        expected = np.array(Image.open(tmp_path / path.name))
        assert np.array_equal(stream(path).pred_sem_seg.data[0].cpu(), expected)


def test_every_form_of_a_frame_gives_one_result(day_checkpoint, files, tmp_path):
    stream = apis.CameraStream(NIGHT, day_checkpoint)
    pixels = cv2.imread(str(files[0]), cv2.IMREAD_UNCHANGED)
    colour, thermal = pixels[..., :3], pixels[..., 3]
    cv2.imwrite(str(tmp_path / 'thermal.png'), thermal)
    expected = stream(files[0]).seg_logits.data
    assert not torch.equal(stream(files[0]).seg_logits.data, expected)
    for frame in (
        [pixels],
        [pixels.astype(np.uint16) * 257],
        [colour, thermal],
        [np.dstack([colour, thermal.astype(np.uint16) * 257])],
        [colour, thermal.astype(np.uint16)],
        [colour, (thermal.astype(np.uint16) * 257).astype('>u2')],
        [colour.astype(float), thermal.astype(int)],
        [colour, thermal.astype(np.uint16) * 257],
        [colour, np.dstack([thermal] * 3)],
        [str(files[0]), tmp_path / 'thermal.png'],
    ):
        stream.reset()
        torch.testing.assert_close(stream(*frame).seg_logits.data, expected)


def test_a_refused_or_non_finite_frame_leaves_the_stream_as_it_was(day_checkpoint, files):
    stream, clean = (apis.CameraStream(DAY, day_checkpoint, lr=0.05) for _ in range(2))
    colour = cv2.imread(str(files[0]))
    for frame, message in (
        ([colour], 'no thermal image beside it'),
        ([colour, colour[:50, :, 0]], 'the thermal image is 128x50'),
        ([colour.transpose(2, 0, 1), colour[..., 0]], 'height x width'),
        ([colour / 255, colour[..., 0]], 'on the scale 0-255'),
        ([colour, colour[..., 0] / 255], 'thermal_range'),
        ([colour, colour[..., 0].astype(np.int16) * 100], 'thermal_range'),
        (['absent.png'], 'absent.png: No such file'),
        ([None], 'a file or a numpy array'),
    ):
        with pytest.raises(UsageError, match=message):
            stream(*frame)
    assert stream(colour, np.full((96, 128), np.nan)).seg_logits.data.isfinite().all()
    assert torch.equal(stream(files[1]).seg_logits.data, clean(files[1]).seg_logits.data)


def test_it_saves_but_never_over_its_checkpoint(day_checkpoint, files, tmp_path):
    stream = apis.CameraStream(NIGHT, day_checkpoint, method='XMUDA')
    assert stream.adapter.optimizer_config['lr'] == 1e-3
    stream(files[0])
    stream.save(tmp_path / 'adapted.pth')
    reopened = apis.CameraStream(NIGHT, tmp_path / 'adapted.pth')
    torch.testing.assert_close(
        reopened.adapter.source.segmentor.state_dict(), stream.adapter.adapted().state_dict()
    )
    with pytest.raises(UsageError, match='is the checkpoint being adapted'):
        stream.save(day_checkpoint)


@pytest.mark.parametrize('config', [SOURCE, RPCC])
def test_a_colour_model_adapts_too(config, source_checkpoint, day_checkpoint, files):
    stream = apis.CameraStream(config, source_checkpoint)
    assert stream(files[0]).pred_sem_seg.shape == (96, 128)
    assert (type(stream.adapter.method).__name__, stream.adapter.frames_used) == ('SteadyTTA', 1)
    with pytest.raises(UsageError, match='takes no thermal'):
        stream(files[0], files[0])
    with pytest.raises(UsageError, match='the checkpoint'):
        apis.CameraStream(config, day_checkpoint)


@pytest.mark.parametrize(
    ('options', 'method'),
    [
        ({}, 'SteadyTTA'),
        (dict(second_view=None, precision='float32'), 'SteadyTTA'),
        (dict(lr=1e-4), 'NightTTA'),
        (dict(kl_weight=0.5), 'NightTTA'),
    ],
)
def test_the_default_method_is_one_that_takes_the_options(options, method, day_checkpoint):
    assert type(apis.CameraStream(DAY, day_checkpoint, **options).adapter.method).__name__ == method
