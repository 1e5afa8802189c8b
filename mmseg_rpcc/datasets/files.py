"""Finds images in folders and lists as people really keep them."""

from __future__ import annotations

import os
from pathlib import Path

from ..errors import UsageError
from .faults import report_fault

IMAGE_SUFFIXES = ('.jpg', '.jpeg', '.png', '.tif', '.tiff', '.webp', '.bmp')


def list_images(folder: str, suffix: str | tuple[str, ...] = '') -> list[str]:
    """Return the sorted paths, relative to ``folder``, of the images below it.

    ``suffix`` narrows them, in either case. Hidden files and folders are left out, and links to
    folders are followed.
    """
    if not os.path.isdir(folder):
        raise UsageError(f'{folder}: no such folder')
    images = []
    suffixes = (suffix.lower() if isinstance(suffix, str) else suffix) or IMAGE_SUFFIXES
    for parent, children, names in os.walk(folder, onerror=_refuse, followlinks=True):
        children[:] = [
            child
            for child in children
            if not child.startswith('.') and not _leads_back(os.path.join(parent, child))
        ]
        prefix = os.path.join(parent, '')[len(os.path.join(folder, '')) :]
        images += [
            prefix + name
            for name in names
            if name.lower().endswith(suffixes) and not name.startswith('.')
        ]
    return sorted(images)


def _refuse(error: OSError) -> None:
    raise UsageError(f'{error.filename}: {error.strerror}')


def _leads_back(folder: str) -> bool:
    """Whether ``folder`` is a link to one of the folders that the walk came through."""
    if not os.path.islink(folder):
        return False
    ancestor = os.path.dirname(os.path.abspath(folder))
    while ancestor != os.path.dirname(ancestor):
        if os.path.samefile(ancestor, folder):
            return True
        ancestor = os.path.dirname(ancestor)
    return False


def read_stems(path: str) -> list[str]:
    """Return the names in a list file, one to a line, without any image suffix."""
    try:
        lines = Path(path).read_text(encoding='utf-8-sig').splitlines()
    except UnicodeDecodeError as error:
        raise UsageError(f'{path}: the list is not UTF-8 text') from error
    names = [line.strip().replace('\\', '/') for line in lines if line.strip()]
    if not names:
        raise UsageError(f'{path}: the list is empty')
    return [stem_of(name, '') if name.lower().endswith(IMAGE_SUFFIXES) else name for name in names]


def match_by_stem(
    images: list[str],
    image_folder: str,
    partner_folder: str,
    image_suffix: str = '',
    partner_suffix: str = '',
    also: tuple[str, ...] = (),
) -> list[str | None]:
    """Return, for each image, the file at the same place in a parallel tree, in any format.

    One that is missing or ambiguous is a fault, and ``None`` while faults are gathered.
    Files with the suffixes in ``also`` count as images.
    """
    candidates: dict[str, list[str]] = {}
    for partner in list_images(partner_folder, partner_suffix or (*IMAGE_SUFFIXES, *also)):
        path = os.path.join(partner_folder, partner)
        candidates.setdefault(stem_of(partner, partner_suffix), []).append(path)
    partners = []
    for image in images:
        found = candidates.get(stem_of(image, image_suffix), [])
        if len(found) != 1:
            cause = f'several match: {", ".join(found)}' if found else 'there is none'
            report_fault(
                f'{os.path.join(image_folder, image)} needs one file of the same name in '
                f'{partner_folder}, but {cause}'
            )
        partners.append(found[0] if len(found) == 1 else None)
    return partners


def stem_of(name: str, suffix: str) -> str:
    return name[: -len(suffix)] if suffix else os.path.splitext(name)[0]
