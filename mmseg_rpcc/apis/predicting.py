"""Predicts images, folders and videos."""

from __future__ import annotations

import itertools
import os
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Callable, Iterable, Iterator, NamedTuple

import cv2
import numpy as np
import torch
from mmengine.config import Config

from ..atomic import written_whole
from ..datasets.frame_reader import FrameReader
from ..errors import UsageError
from ..prediction.destinations import Item, claim, plan_items
from ..prediction.tiling import Step, class_map
from ..prediction.video import Video, video_writer
from ..visualization.overlay import Overlay
from .camera import adapter_for
from .loading import as_config, load_model, test_pipeline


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
) -> Predictions:
    """Write class ids to ``out/labels`` and pictures to ``out/overlays``, mirroring ``source``.

    Args:
        source: An image, a video, or a folder of them.
        thermal: Its thermal partner, or a folder of partners with the same stems.
        adapt: Adapt to the frames in their order, as ``CameraStream`` does with ``method``.
        report: Called after each frame.
    """
    cfg, folder = as_config(config), Path(out)
    faults: list[str] = []
    reader = FrameReader(test_pipeline(cfg))
    reader.require_takes(thermal)
    items = plan_items(Path(source), None if thermal is None else Path(thermal), folder, faults)
    model = load_model(cfg, os.fspath(checkpoint), device)
    adapter = adapter_for(cfg, model, method) if adapt or method else None
    claim(folder, model.dataset_meta)

    total = sum(Video(item.source).length if item.is_video else 1 for item in items)
    step = adapter.step if adapter else torch.no_grad()(model.test_step)
    writer = _Writer(reader, step, model.dataset_meta, lambda done: report(done, max(total, done)))
    for item in items:
        try:
            writer.video(item) if item.is_video else writer.image(item)
        except _BadInput as fault:
            faults.append(str(fault))
    if adapter and writer.frames:
        adapter.require_progress()
    return Predictions(writer.frames, faults)


class _BadInput(Exception):
    """One file's fault, which the others need not suffer for."""


class _Writer:
    def __init__(
        self, reader: FrameReader, step: Step, dataset_meta: dict, report: Callable[[int], None]
    ) -> None:
        self.reader = reader
        self.step = step
        self.overlay = Overlay(dataset_meta)
        self.report = report
        self.frames = 0

    def image(self, item: Item) -> None:
        with _reading(item):
            pixels = self.reader.load(item.source, item.thermal)
        _save(item.overlay, self._predict(item, pixels, item.labels))

    def video(self, item: Item) -> None:
        video = Video(item.source)
        with video_writer(item.overlay, video.rate) as append:
            for index, pixels in enumerate(self._frames(item, video)):
                append(self._predict(item, pixels, item.labels / f'{index:06}.png'))

    def _frames(self, item: Item, video: Video) -> Iterator[np.ndarray]:
        with _reading(item):
            yield from itertools.starmap(self.reader.load, _paired(video, item.thermal))

    def _predict(self, item: Item, pixels: np.ndarray, path: Path) -> np.ndarray:
        """Save the class ids, and return the overlay."""
        with _reading(item):
            packed = self.reader.pack(pixels)
        classes = class_map(self.step, packed)
        _save(path, classes)
        self.frames += 1
        self.report(self.frames)
        colour = np.ascontiguousarray(pixels[..., :3], dtype=np.uint8)
        return self.overlay(colour, classes, whole_legend=item.is_video)


@contextmanager
def _reading(item: Item) -> Iterator[None]:
    try:
        yield
    except (UsageError, cv2.error) as error:
        cause = ' '.join(str(error).splitlines())
        named = any(str(path) in cause for path in item[:2] if path)
        raise _BadInput(cause if named else f'{item.source}: {cause}') from error


def _paired(video: Video, thermal: Path | None) -> Iterable[tuple[np.ndarray, Any]]:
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
