"""What all of our datasets share."""

from __future__ import annotations

from typing import Any, Mapping, Sequence

from mmseg.datasets import BaseSegDataset
from mmseg.registry import DATASETS

from ..errors import UsageError, require_choice
from .pipelines import replace_steps, type_name
from .transforms.checked_loading import CheckedLoadAnnotations, CheckedLoadImage
from .transforms.colour_only import spare_thermal


class CheckedSegDataset(BaseSegDataset):
    """A dataset that checks each file as it loads it.

    Configs keep the names of mmseg's loaders, which its inference code looks for.

    Args:
        after_load: Transforms that belong to the data, such as rendered fog. They run straight
            after the image's loader. In the pipeline they would be dropped by ``--tta``, and
            applied to a user's own images by ``MMSegInferencer``.
        as_classes: A model's classes, as a list or a dataset's type, to give the labels in. Ours
            are matched by name, and the pixels of those without a match are ignored.
        rename: Our classes that have other names in ``as_classes``.
        decoded_cache: A folder on a fast disk, to keep images and labels in once they are decoded.
    """

    STORED_IDS: Mapping[int, int | None] | None = None
    """The class of each value in the label files, if they differ; ``None`` is ignored."""
    LABEL_READING: dict[str, bool] = {}
    """Options for ``CheckedLoadAnnotations``."""

    def __init__(
        self,
        *,
        pipeline: Sequence[Any] = (),
        after_load: Sequence[dict] = (),
        as_classes: str | Sequence[str] | None = None,
        rename: Mapping[str, str] | None = None,
        decoded_cache: str | None = None,
        lazy_init: bool = False,
        **kwargs: Any,
    ) -> None:
        self.reads_images = self.reads_thermal = self.reads_labels = False
        self.after_load = after_load
        self.decoded_cache = decoded_cache
        pipeline = replace_steps(pipeline, self._checked)
        if after_load and pipeline and not self.reads_images:
            raise UsageError('after_load needs LoadImageFromFile in the pipeline')
        super().__init__(pipeline=pipeline, lazy_init=True, **kwargs)
        classes = self._metainfo.get('classes', ())
        # From each class that the files can hold to the one that the pipeline gives.
        self.class_map = self.label_map or {index: index for index in range(len(classes))}
        if as_classes is not None:
            self._take_classes(as_classes, rename or {})
        elif rename:
            raise UsageError('rename needs as_classes, the classes to give the labels in')
        if not lazy_init:
            self.full_init()
        if self.reads_labels and not classes:
            raise UsageError(
                f'{type(self).__name__} needs class names to read labels: '
                'give it metainfo=dict(classes=[...])'
            )

    def stored_ids(self, label: str) -> Mapping[int, int | None] | None:
        """Return ``STORED_IDS`` for one label file."""
        return self.STORED_IDS

    def describe(self, image: str, label: str | None = None, thermal: str | None = None) -> dict:
        """Return the entry of the data list for one image."""
        entry = dict(
            img_path=image,
            reduce_zero_label=self.reduce_zero_label,
            ignore_index=self.ignore_index,
            seg_fields=[],
        )
        if thermal is not None:
            entry.update(thermal_path=thermal)
        if label is not None:
            stored, label_map = self.stored_ids(label), self.class_map
            if stored is not None:
                label_map = {
                    value: self.class_map.get(own, self.ignore_index)
                    for value, own in stored.items()
                }
            entry.update(seg_map_path=label, label_map=label_map)
        return entry

    def _take_classes(self, wanted: str | Sequence[str], rename: Mapping[str, str]) -> None:
        meta: dict[str, Any] = dict(classes=wanted, palette=[])
        if isinstance(wanted, str):
            meta = getattr(DATASETS.get(wanted), 'METAINFO', {})
            if not meta.get('classes'):
                raise UsageError(f'as_classes is a list, or a dataset with classes; got {wanted!r}')
        own, theirs = self._metainfo.get('classes', ()), list(meta['classes'])
        for old, new in rename.items():
            require_choice('each key of rename', old, own)
            require_choice('each value of rename', new, theirs)
        names = {index: rename.get(name, name) for index, name in enumerate(own)}
        matched = {index: theirs.index(name) for index, name in names.items() if name in theirs}
        if own and not matched:
            raise UsageError(f'none of {list(own)} is among as_classes: match them with rename')
        self.class_map = {
            value: matched.get(index, self.ignore_index) for value, index in self.class_map.items()
        }
        self._metainfo.update(classes=tuple(theirs), palette=meta.get('palette', []))
        self._metainfo.update(palette=self._update_palette())

    def _checked(self, step: dict) -> list[dict] | None:
        if type_name(step) == 'LoadImageFromFile':
            self.reads_images = True
            return [dict(step, type=CheckedLoadImage, cache=self.decoded_cache), *self.after_load]
        if type_name(step) == 'LoadAnnotations':
            self.reads_labels = True
            options = dict(self.LABEL_READING, cache=self.decoded_cache)
            return [dict(step, type=CheckedLoadAnnotations, **options)]
        if type_name(step) == 'LoadColourThermal':
            self.reads_images = self.reads_thermal = True
            return [step, *replace_steps(self.after_load, spare_thermal)]
        return spare_thermal(step) if self.reads_thermal else None
