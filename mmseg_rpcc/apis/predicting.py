"""Predicts images, folders and videos."""

from __future__ import annotations

import itertools
import os
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, Callable, Iterable, Iterator, NamedTuple

import cv2
import numpy as np
from mmengine.config import Config

from ..atomic import written_whole
from ..datasets.frame_reader import FrameReader
from ..errors import UsageError
from ..prediction.background import read_ahead, write_behind
from ..prediction.destinations import Item, claim, plan_items
from ..prediction.predictor import fast_step
from ..prediction.tiling import class_map
from ..prediction.video import Video, video_writer
from ..visualization.overlay import Overlay
from .camera import adapter_for
from .loading import allows, as_config, load_model, test_pipeline


class Predictions(NamedTuple):
    frames: int
    faults: list[str]
    """A message for each file that was skipped, or could be read only in part."""


def predict(
    config: Config | str | os.PathLike[str],
    checkpoint: str | os.PathLike[str],
    source: str | os.PathLike[str],
    out: str | os.PathLike[str],
    thermal: str | os.PathLike[str] | None = None,
    adapt: bool = False,
    method: str | None = None,
    device: str | None = None,
    report: Callable[[int, int], None] = lambda done, total: None,
    precision: str | None = None,
    summarise: Callable[[str], None] = print,
) -> Predictions:
    """Write class ids to ``out/labels`` and pictures to ``out/overlays``, mirroring ``source``.

    Args:
        source: An image, a video, or a folder of them.
        thermal: Its thermal partner, or a folder of partners with the same stems.
        adapt: Adapt to the frames in their order, as ``CameraStream`` does with ``method``.
        report: Called after each frame.
        precision: ``float32`` or ``bfloat16``. By default, the latter where it is native.
        summarise: Told at the end what was adapted.
    """
    cfg, folder = as_config(config), Path(out)
    faults: list[str] = []
    reader = FrameReader(test_pipeline(cfg))
    reader.require_takes(thermal)
    items = plan_items(Path(source), None if thermal is None else Path(thermal), folder, faults)
    model = load_model(cfg, os.fspath(checkpoint), device)
    options: dict[str, Any] = dict(precision=precision) if precision else {}
    adapter = adapter_for(cfg, model, method, **options) if adapt or method else None
    step = (
        adapter.step
        if adapter
        else fast_step(model, precision or 'auto', allows(cfg, 'fast_layers'))
    )
    meta = model.dataset_meta
    del model  # With it goes any network that is not scored.
    claim(folder, meta)

    total = sum(Video(item.source).length if item.is_video else 1 for item in items)
    frames = 0
    with closing(_Writer(meta)) as writer, write_behind() as later:
        for frame in read_ahead(_frames(reader, items, faults)):
            later(writer, frame, class_map(step, frame.packed))
            frames += 1
            report(frames, max(total, frames))
    if adapter and frames:
        adapter.require_progress()
        summarise(adapter.summary())
    return Predictions(frames, faults)


class _Frame(NamedTuple):
    item: Item
    number: int
    rate: float | None
    """Of its video, if it is from one."""
    pixels: np.ndarray
    packed: dict


def _frames(reader: FrameReader, items: list[Item], faults: list[str]) -> Iterator[_Frame]:
    """One file's fault goes into ``faults``, and the others do not suffer for it."""
    for item in items:
        try:
            video = Video(item.source) if item.is_video else None
            pairs = _paired(video, item.thermal) if video else [(item.source, item.thermal)]
            for number, pixels in enumerate(itertools.starmap(reader.load, pairs)):
                yield _Frame(
                    item, number, video.rate if video else None, pixels, reader.pack(pixels)
                )
        except (UsageError, cv2.error) as error:
            cause = ' '.join(str(error).splitlines())
            named = any(str(path) in cause for path in item[:2] if path)
            faults.append(cause if named else f'{item.source}: {cause}')


class _Writer:
    """Saves each frame's class ids and its overlay."""

    def __init__(self, dataset_meta: dict) -> None:
        self.overlay = Overlay(dataset_meta)
        self.open_video = ExitStack()

    def __call__(self, frame: _Frame, classes: np.ndarray) -> None:
        item = frame.item
        _save(item.labels / f'{frame.number:06}.png' if item.is_video else item.labels, classes)
        colour = np.ascontiguousarray(frame.pixels[..., :3], dtype=np.uint8)
        picture = self.overlay(colour, classes, whole_legend=item.is_video)
        if frame.rate is None:
            return _save(item.overlay, picture)
        if frame.number == 0:
            self.close()
            self.append = self.open_video.enter_context(video_writer(item.overlay, frame.rate))
        self.append(picture)

    def close(self) -> None:
        self.open_video.close()


def _paired(video: Video, thermal: Path | None) -> Iterable[tuple[Any, Any]]:
    if thermal is None:
        yield from zip(video, itertools.repeat(None))
        return
    for frame, partner in itertools.zip_longest(video, Video(thermal)):
        if frame is None or partner is None:
            raise UsageError(f'{video.path} and {thermal} have different numbers of frames')
        yield frame, partner


def _save(path: Path, pixels: np.ndarray) -> None:
    with written_whole(path) as partial:
        partial.write_bytes(cv2.imencode(path.suffix, pixels)[1].tobytes())
