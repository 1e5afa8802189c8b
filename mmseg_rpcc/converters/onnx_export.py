"""Writes a segmentor as ONNX, and checks it against onnxruntime."""

from __future__ import annotations

import inspect
import io
import warnings
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..compat import swaps_channels
from ..errors import UsageError
from ..models import ThreeBranchSegmentor
from ..models.logits import whole_logits

_TOLERANCE = 1e-3
_OPSET = 17


class Onnx(NamedTuple):
    contents: bytes
    size: tuple[int, int] | None
    """The one height and width that it takes, or ``None`` for any."""
    error: float
    """Of onnxruntime's logits, relative to torch's."""


class _Deployed(nn.Module):
    """From BCHW pixels, as OpenCV reads them, to logits of the same size."""

    def __init__(self, segmentor: Any) -> None:
        super().__init__()
        self.segmentor = segmentor
        self.channels = 4 if isinstance(segmentor, ThreeBranchSegmentor) else 3

    def forward(self, image: Tensor) -> Tensor:
        preprocessor = self.segmentor.data_preprocessor
        if swaps_channels(preprocessor):
            image = image[:, [2, 1, 0, 3][: self.channels]]
        if hasattr(preprocessor, 'mean'):
            image = (image - preprocessor.mean) / preprocessor.std
        if self.channels == 4:
            return self.segmentor.logits(image, whole_logits).final
        return whole_logits(self.segmentor, image)


def require_onnx() -> None:
    if not (find_spec('onnx') and find_spec('onnxruntime')):
        raise UsageError('exporting ONNX needs two more packages: pip install onnx onnxruntime')


def export_onnx(segmentor: Any, size: tuple[int, int]) -> Onnx:
    """Export for any size and batch if the network can be traced so, and otherwise for ``size``."""
    model = _Deployed(segmentor.to(memory_format=torch.contiguous_format)).eval()
    other = (2, size[0] + 32, size[1] + 64)
    cause = ''
    for shapes in ([(1, *size), other], [(1, *size)]):
        try:
            contents = _traced(model, shapes[0], any_size=len(shapes) > 1)
            error = max(_error(model, contents, shape) for shape in shapes)
        except Exception as failure:  # The exporter and the runtime share no base class.
            cause = str(failure).strip().splitlines()[0]
            continue
        if error < _TOLERANCE:
            return Onnx(contents, None if len(shapes) > 1 else size, error)
        cause = f"onnxruntime's logits differ from torch's by {error:.1e}"
    raise UsageError(
        f'the model cannot be exported to ONNX at {size[1]}x{size[0]}: {cause}. Pooled heads, '
        'such as PSPHead, need a --size whose feature maps divide by their pool scales'
    )


def _pixels(model: _Deployed, shape: tuple[int, ...], seed: int) -> Tensor:
    generator = torch.Generator().manual_seed(seed)
    return 255 * torch.rand(shape[0], model.channels, *shape[1:], generator=generator)


def _traced(model: _Deployed, shape: tuple[int, ...], any_size: bool) -> bytes:
    axes = {0: 'batch', 2: 'height', 3: 'width'}
    # The tracer, which is all that torch 2.1 has.
    tracer: dict = (
        dict(dynamo=False) if 'dynamo' in inspect.signature(torch.onnx.export).parameters else {}
    )
    file: Any = io.BytesIO()
    with torch.no_grad(), warnings.catch_warnings():
        warnings.simplefilter('ignore')
        torch.onnx.export(
            model,
            (_pixels(model, shape, seed=0),),
            file,
            input_names=['image'],
            output_names=['logits'],
            dynamic_axes=dict(image=axes, logits=axes) if any_size else None,
            opset_version=_OPSET,
            **tracer,
        )
    return file.getvalue()


@torch.no_grad()
def _error(model: _Deployed, contents: bytes, shape: tuple[int, ...]) -> float:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(contents, options, providers=['CPUExecutionProvider'])
    pixels = _pixels(model, shape, seed=1)
    theirs, ours = session.run(None, dict(image=pixels.numpy()))[0], model(pixels).numpy()
    return float(np.linalg.norm(theirs - ours) / np.linalg.norm(ours))
