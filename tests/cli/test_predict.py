import shutil

from mmseg_rpcc import UsageError, apis
from mmseg_rpcc.apis.loading import load_model
from mmseg_rpcc.cli import main
from mmseg_rpcc.prediction import tiling
from mmseg_rpcc.prediction.video import Video, video_writer

import cv2
import numpy as np
import pytest
import torch
from mmengine.structures import PixelData
from mmseg.apis import inference_model
from PIL import Image

from tests.helpers import NIGHT, SOURCE, as_batch


@pytest.fixture
def street(scenes):
    return Image.open(scenes / 'test' / 'images' / 'test_0000.png')


def written(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob('*') if path.is_file())


def write_video(path, frames):
    with video_writer(path, 10) as append:
        for frame in frames:
            append(frame)


def test_a_folder_is_mirrored_and_a_bad_file_is_named_and_skipped(stock, street, tmp_path, capsys):
    names = ['a.JPG', 'a.png', 'a.JPG.bmp', 'b.webp', '雾 [1]/a.png']
    (tmp_path / 'in' / '雾 [1]').mkdir(parents=True)
    for number, name in enumerate(names):
        street.resize((90 + number, 70)).save(tmp_path / 'in' / name)
    (tmp_path / 'in' / 'cut.jpg').write_bytes((tmp_path / 'in' / 'a.JPG').read_bytes()[:900])
    (tmp_path / 'in' / 'Thumbs.db').touch()
    street.resize((900, 1)).save(tmp_path / 'in' / '0-sliver.png')
    with pytest.raises(SystemExit, match='1'):
        arguments = [*stock, tmp_path / 'in', '--out', tmp_path / 'out', '--precision', 'float32']
        main(['predict', *map(str, arguments)])
    printed = capsys.readouterr().err
    assert 'cut.jpg: the file is truncated' in printed
    assert '0-sliver.png: ' in printed
    outputs = ['a.JPG.png', 'a.png.png', 'a.JPG.bmp.png', 'b.png', '雾 [1]/a.png']
    assert written(tmp_path / 'out' / 'labels') == sorted(outputs)
    model = load_model(apis.load_config(stock[0]), str(stock[1]))
    for name, output in zip(names, outputs):
        expected = inference_model(model, str(tmp_path / 'in' / name)).pred_sem_seg.data[0]
        assert np.array_equal(Image.open(tmp_path / 'out' / 'labels' / output), expected.cpu())
    overlay = Image.open(tmp_path / 'out' / 'overlays' / 'b.jpg')
    assert (overlay.width, overlay.height > 80) == (93, True)


def test_nothing_of_the_users_is_overwritten(stock, street, tmp_path):
    for folder in ('images', 'labels'):
        (tmp_path / folder).mkdir()
        street.save(tmp_path / folder / 'a.png')
    before = (tmp_path / 'labels' / 'a.png').read_bytes()
    for source, message in (('labels', 'is an input'), ('images', 'not an earlier prediction')):
        with pytest.raises(UsageError, match=message):
            apis.predict(*stock, tmp_path / source, tmp_path)
    assert (tmp_path / 'labels' / 'a.png').read_bytes() == before
    street.save(tmp_path / 'other.png')
    (tmp_path / 'mine').mkdir()
    (tmp_path / 'mine' / 'classes.json').write_text('["road"]')
    for out in (tmp_path, tmp_path / 'mine'):
        with pytest.raises(UsageError, match='not an earlier prediction'):
            apis.predict(*stock, tmp_path / 'other.png', out)
    # Its own earlier outputs are replaced, and are not taken for inputs.
    runs = [
        apis.predict(*stock, tmp_path / 'images', tmp_path / 'images' / 'out') for _ in range(2)
    ]
    assert runs == [(1, [])] * 2


def test_a_video_gives_a_label_for_each_frame_and_a_video(stock, street, tmp_path):
    write_video(
        tmp_path / 'in' / 'drive.mp4', [np.roll(np.array(street), 9 * n, 1) for n in range(4)]
    )
    (tmp_path / 'in' / 'cut.mp4').write_bytes((tmp_path / 'in' / 'drive.mp4').read_bytes()[:999])
    steps = []
    done = apis.predict(*stock, tmp_path / 'in', tmp_path, report=lambda *each: steps.append(each))
    assert (done.frames, steps[-1]) == (4, (4, 4))
    assert [fault.partition('/in/')[2] for fault in done.faults] == [
        'cut.mp4: the file is truncated, damaged or not a video'
    ]
    assert written(tmp_path / 'labels') == [f'drive.mp4/{n:06}.png' for n in range(4)]
    overlay = Video(tmp_path / 'overlays' / 'drive.mp4.mp4')
    assert (len(list(overlay)), overlay.rate) == (4, 10)


def test_thermal_partners_and_online_adaptation(day_checkpoint, scenes, tmp_path):
    files = sorted((scenes / 'night' / 'images').iterdir())
    for folder in ('rgb', 'ir'):
        (tmp_path / folder).mkdir()
    for path in files:
        pixels = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
        cv2.imwrite(str(tmp_path / 'rgb' / path.name), pixels[..., :3])
        cv2.imwrite(
            str(tmp_path / 'ir' / f'{path.stem}.tif'), pixels[..., 3].astype(np.uint16) * 257
        )
    shutil.copy(files[0], tmp_path / 'rgb' / 'alone.png')
    done = apis.predict(
        NIGHT, day_checkpoint, tmp_path / 'rgb', tmp_path / 'a', tmp_path / 'ir', adapt=True
    )
    assert (done.frames, 'alone.png needs one file' in done.faults[0]) == (5, True)
    apis.predict(NIGHT, day_checkpoint, files[-1], tmp_path / 'plain')
    stream = apis.CameraStream(NIGHT, day_checkpoint)
    for path in files:
        adapted = np.array(Image.open(tmp_path / 'a' / 'labels' / path.name))
        assert (adapted == stream(path).pred_sem_seg.data[0].cpu().numpy()).mean() > 0.999
    assert not np.array_equal(adapted, Image.open(tmp_path / 'plain' / 'labels' / path.name))


def test_a_thermal_video_must_be_as_long(day_checkpoint, source_checkpoint, street, tmp_path):
    write_video(tmp_path / 'rgb.mp4', [np.array(street)] * 3)
    write_video(tmp_path / 'ir.mp4', [np.array(street.convert('L').convert('RGB'))] * 2)
    files = tmp_path / 'rgb.mp4', tmp_path / 'out', tmp_path / 'ir.mp4'
    done = apis.predict(NIGHT, day_checkpoint, *files)
    assert (done.frames, 'different numbers of frames' in done.faults[0]) == (2, True)
    with pytest.raises(UsageError, match='takes no thermal'):
        apis.predict(SOURCE, source_checkpoint, *files)


@pytest.mark.parametrize('size', [(70, 101), (33, 200)])
def test_tiles_join_into_the_whole_prediction(size, monkeypatch):
    monkeypatch.setattr(tiling, 'WHOLE_PIXELS', 48 * 48)
    monkeypatch.setattr(tiling, 'TILE', 32)
    monkeypatch.setattr(tiling, 'MARGIN', 8)
    network, seen = torch.nn.Conv2d(3, 5, 17, padding=8).double(), []

    def step(batch):
        (image,), (sample,) = batch['inputs'], batch['data_samples']
        seen.append(image[0].numel())
        logits = network(image).detach()
        sample.seg_logits, sample.pred_sem_seg = (
            PixelData(data=logits),
            PixelData(data=logits.argmax(0)),
        )
        return [sample]

    image = torch.randn(3, *size).double()
    packed = {key: value[0] for key, value in as_batch([image]).items()}
    assert np.array_equal(tiling.class_map(step, packed), network(image).argmax(0))
    assert max(seen) <= 48 * 48


def test_an_image_that_the_pipeline_shrinks_is_upsampled_class_by_class(
    stock, street, tmp_path, monkeypatch
):
    street.resize((500, 375)).save(tmp_path / 'large.png')
    apis.predict(*stock, tmp_path / 'large.png', tmp_path / 'whole')
    monkeypatch.setattr(tiling, 'WHOLE_PIXELS', 200 * 200)
    apis.predict(*stock, tmp_path / 'large.png', tmp_path / 'bounded')
    whole, bounded = (
        np.array(Image.open(tmp_path / f / 'labels/large.png')) for f in ('whole', 'bounded')
    )
    assert len(np.unique(whole)) > 1
    assert (whole == bounded).mean() > 0.999
