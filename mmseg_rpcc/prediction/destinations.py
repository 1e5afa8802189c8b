"""Finds the inputs, and gives each an output of its own that replaces nothing of the user's."""

from __future__ import annotations

import itertools
import json
import os
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ..atomic import written_whole
from ..datasets.faults import gathering_faults
from ..datasets.files import IMAGE_SUFFIXES, list_images, match_by_stem
from ..errors import UsageError

VIDEO_SUFFIXES = ('.mp4', '.avi', '.mov', '.mkv', '.webm', '.m4v', '.mpg', '.mpeg')
_MARKER, _SIGNATURE = 'classes.json', {'written_by': 'mmseg-rpcc predict'}


class Item(NamedTuple):
    source: Path
    thermal: Path | None
    labels: Path
    """A PNG, or for a video a folder of them."""
    overlay: Path

    @property
    def is_video(self) -> bool:
        return _is_video(self.source.name)


def plan_items(source: Path, thermal: Path | None, out: Path, faults: list[str]) -> list[Item]:
    """Return the work in order. An input without its one thermal partner goes into ``faults``."""
    for path in filter(None, (source, thermal)):
        if not path.exists():
            raise UsageError(f'{path}: no such file or folder')
    folder, names = (
        (source, _names(source, thermal, out))
        if source.is_dir()
        else (source.parent, [source.name])
    )
    if not names:
        raise UsageError(f'{source} holds no images or videos')
    partners: list = [thermal] * len(names)
    if thermal is not None and thermal.is_dir():
        with gathering_faults(faults):
            found = match_by_stem(names, str(folder), str(thermal), also=VIDEO_SUFFIXES)
        partners = [each and Path(each) for each in found]
    elif thermal is not None and source.is_dir():
        raise UsageError(f'{source} is a folder, so its thermal images need one too')
    items = [
        Item(folder / name, partner, out / 'labels' / label, out / 'overlays' / overlay)
        for name, partner, (label, overlay) in zip(
            names, partners, map(_outputs, names, _stems(names))
        )
        if thermal is None or partner is not None
    ]
    _require_harmless(items, out)
    return items


def _names(source: Path, thermal: Path | None, out: Path) -> list[str]:
    """List the inputs, less any thermal images and earlier predictions that lie among them."""
    others = [out / 'labels', out / 'overlays'] if _is_ours(out) else []
    inside = tuple(
        os.path.join(os.path.relpath(other.resolve(), source.resolve()), '')
        for other in (*others, *filter(None, [thermal]))
    )
    names = list_images(str(source), (*IMAGE_SUFFIXES, *VIDEO_SUFFIXES))
    return [name for name in names if not name.startswith(inside)]


def _stems(names: list[str]) -> list[str]:
    """Drop each name's suffix, unless two would then be one, as a.jpg and a.png would."""
    stems = [name if _is_video(name) else os.path.splitext(name)[0] for name in names]
    while True:
        counts = Counter(map(str.casefold, stems))
        longer = [name if counts[stem.casefold()] > 1 else stem for name, stem in zip(names, stems)]
        if longer == stems:
            return stems
        stems = longer


def _outputs(name: str, stem: str) -> tuple[str, str]:
    if not _is_video(name):
        return f'{stem}.png', f'{stem}.jpg'
    return name, f'{name}.mp4'


def _is_video(name: str) -> bool:
    return name.lower().endswith(VIDEO_SUFFIXES)


def claim(out: Path, dataset_meta: dict) -> None:
    """Write the classes, in a file that also marks the folder as one of predictions."""
    with written_whole(out / _MARKER) as partial:
        partial.write_text(json.dumps({**_SIGNATURE, **dataset_meta}))


def _is_ours(out: Path) -> bool:
    marker = out / _MARKER
    return marker.is_file() and marker.read_bytes().startswith(json.dumps(_SIGNATURE)[:-1].encode())


def _require_harmless(items: list[Item], out: Path) -> None:
    inputs = {os.path.realpath(path) for item in items for path in item[:2] if path}
    for path in (path for item in items for path in (item.labels, item.overlay) if path.exists()):
        if os.path.realpath(path) in inputs:
            raise UsageError(f'{path} is an input, and would be overwritten: choose another --out')
    if not _is_ours(out):
        taken = itertools.chain(out.glob(_MARKER), out.glob('labels/*'), out.glob('overlays/*'))
        for path in taken:
            raise UsageError(f'{path} is not an earlier prediction: choose another --out')
