"""Writes predictions for the ACDC server."""

from __future__ import annotations

import zipfile
from pathlib import Path
from typing import Any, Sequence

from mmengine.logging import MMLogger, print_log
from mmseg.evaluation import IoUMetric
from mmseg.registry import METRICS

_FOLDER = 'labelTrainIds'


@METRICS.register_module()
class ACDCSubmission(IoUMetric):
    """Saves ``output_dir/labelTrainIds/*.png``, and ``submission.zip`` of this run's files.

    The folder defaults to that of the run's log.
    """

    def __init__(self, output_dir: str | Path | None = None, **kwargs: Any) -> None:
        output_dir = output_dir or Path(MMLogger.get_current_instance().log_file or '.').parent
        super().__init__(output_dir=str(Path(output_dir, _FOLDER)), format_only=True, **kwargs)

    def process(self, data_batch: dict, data_samples: Sequence[dict]) -> None:
        super().process(data_batch, data_samples)
        self.results.extend(f'{Path(sample["img_path"]).stem}.png' for sample in data_samples)

    def compute_metrics(self, results: list) -> dict[str, float]:
        path = Path(self.output_dir).with_name('submission.zip')
        with zipfile.ZipFile(path, 'w') as archive:
            for name in sorted(set(results)):
                archive.write(Path(self.output_dir, name), f'{_FOLDER}/{name}')
        print_log(f'{len(results)} predictions are in {path}', 'current')
        return {}
