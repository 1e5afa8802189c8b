"""What all of our datasets share."""

from __future__ import annotations

from typing import Any, Sequence

from mmseg.datasets import BaseSegDataset

from ..errors import UsageError
from .pipelines import replace_steps, type_name
from .transforms.checked_loading import CheckedLoadAnnotations, CheckedLoadImage


class CheckedSegDataset(BaseSegDataset):
    """A dataset that checks each file as it loads it.

    Configs keep the names of mmseg's loaders, which its inference code looks for.

    Args:
        after_load: Transforms that belong to the data, such as rendered fog. They run straight
            after ``LoadImageFromFile``. In the pipeline they would be dropped by ``--tta``, and
            applied to a user's own images by ``MMSegInferencer``.
    """

    def __init__(
        self, *, pipeline: Sequence[Any] = (), after_load: Sequence[dict] = (), **kwargs: Any
    ) -> None:
        self.reads_images = self.reads_labels = False
        self.after_load = after_load
        pipeline = replace_steps(pipeline, self._checked)
        if after_load and pipeline and not self.reads_images:
            raise UsageError('after_load needs LoadImageFromFile in the pipeline')
        super().__init__(pipeline=pipeline, **kwargs)
        if self.reads_labels and not self._metainfo.get('classes'):
            raise UsageError(
                f'{type(self).__name__} needs class names to read labels: '
                'give it metainfo=dict(classes=[...])'
            )

    def describe(self, image: str, label: str | None = None) -> dict:
        """Return the entry of the data list for one image."""
        entry = dict(
            img_path=image,
            label_map=self.label_map,
            reduce_zero_label=self.reduce_zero_label,
            num_classes=len(self._metainfo.get('classes', ())),
            ignore_index=self.ignore_index,
            seg_fields=[],
        )
        return entry if label is None else {**entry, 'seg_map_path': label}

    def _checked(self, step: dict) -> list[dict] | None:
        if type_name(step) == 'LoadImageFromFile':
            self.reads_images = True
            return [dict(step, type=CheckedLoadImage), *self.after_load]
        if type_name(step) == 'LoadAnnotations':
            self.reads_labels = True
            return [dict(step, type=CheckedLoadAnnotations)]
        return None
