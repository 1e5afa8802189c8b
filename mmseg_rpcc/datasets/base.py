"""What all of our datasets share."""

from __future__ import annotations

from typing import Any, Sequence

from mmseg.datasets import BaseSegDataset

from ..errors import UsageError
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
    """

    VOID: int | None = None
    """The label value that the download uses for ignored pixels, if that is not 255."""

    def __init__(
        self, *, pipeline: Sequence[Any] = (), after_load: Sequence[dict] = (), **kwargs: Any
    ) -> None:
        self.reads_images = self.reads_thermal = self.reads_labels = False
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

    def describe(self, image: str, label: str | None = None, thermal: str | None = None) -> dict:
        """Return the entry of the data list for one image."""
        void = {} if self.VOID is None else {self.VOID: self.ignore_index}
        entry = dict(
            img_path=image,
            label_map={**(self.label_map or {}), **void} or None,
            reduce_zero_label=self.reduce_zero_label,
            num_classes=len(self._metainfo.get('classes', ())),
            ignore_index=self.ignore_index,
            seg_fields=[],
        )
        partners = dict(seg_map_path=label, thermal_path=thermal)
        return {**entry, **{key: path for key, path in partners.items() if path is not None}}

    def _checked(self, step: dict) -> list[dict] | None:
        if type_name(step) == 'LoadImageFromFile':
            self.reads_images = True
            return [dict(step, type=CheckedLoadImage), *self.after_load]
        if type_name(step) == 'LoadAnnotations':
            self.reads_labels = True
            return [dict(step, type=CheckedLoadAnnotations)]
        if type_name(step) == 'LoadColourThermal':
            self.reads_images = self.reads_thermal = True
            return [step, *replace_steps(self.after_load, spare_thermal)]
        return spare_thermal(step) if self.reads_thermal else None
