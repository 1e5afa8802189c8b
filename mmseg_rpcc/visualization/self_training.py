"""What the teacher makes of a target crop, as in RPCC's figures 2-5."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure
from torch import Tensor

from .figures import add_legend, colour_table, plain_text, rendered, show

_SCATTER_POINTS = 3000
_NAMED_CLASSES = 20


@plain_text()
def draw_selection(
    image: np.ndarray, logits: Tensor, label: Tensor, weight: Tensor, dataset_meta: dict
) -> np.ndarray:
    """Draw an RGB image, its pseudo-label, its energy and the kept pixels, from CHW logits."""
    figure = Figure(figsize=(13, 1.3 + 3 * image.shape[0] / image.shape[1]), layout='constrained')
    axes = figure.subplots(1, 4)
    coloured, kept = colour_table(dataset_meta)[label.numpy()], weight.numpy() > 0
    show(axes[0], image, 'Target crop')
    show(axes[1], coloured, 'Pseudo-label')
    energy = show(axes[2], -logits.logsumexp(0).numpy(), 'Energy (lower is surer)', cmap='magma_r')
    figure.colorbar(energy, ax=axes[2], shrink=0.8)
    title = f'Kept: {kept.mean():.0%} (the rest is white)'
    show(axes[3], np.where(kept[..., None], coloured, np.uint8(255)), title)
    add_legend(figure, dataset_meta, label.unique().tolist(), columns=9)
    return rendered(figure)


@plain_text()
def draw_confusion(logits: Tensor, weight: Tensor, dataset_meta: dict) -> np.ndarray:
    """Draw energy against confidence, the classes' confusion, and each pixel's, from CHW logits."""
    figure = Figure(figsize=(14, 4.6), layout='constrained')
    scatter, matrix, pixels = figure.subplots(1, 3)
    probabilities = logits.softmax(0)

    every = max(weight.numel() // _SCATTER_POINTS, 1) | 1  # Odd, or it may hit the same columns.
    energy, confidence, kept = (
        each.flatten()[::every].numpy()
        for each in (-logits.logsumexp(0), probabilities.amax(0), weight > 0)
    )
    for chosen, name, colour in ((~kept, 'dropped', 'tab:orange'), (kept, 'kept', 'tab:blue')):
        scatter.scatter(energy[chosen], confidence[chosen], s=5, c=colour, alpha=0.5, label=name)
    scatter.set(title='Energy and confidence', xlabel='energy', ylabel='top probability')
    scatter.legend(markerscale=3, loc='lower left')

    shown = probabilities.sum((1, 2)).argsort(descending=True)[:_NAMED_CLASSES].sort().values
    names = [dataset_meta['classes'][each] for each in shown.tolist()]
    shares = class_confusion(probabilities, weight)[shown][:, shown].numpy()
    figure.colorbar(matrix.imshow(shares, cmap='Blues', vmin=0), ax=matrix, shrink=0.8)
    matrix.set_title('Class confusion on kept pixels (share of a row)')
    matrix.set_xticks(range(len(names)), names, rotation=60, ha='right', fontsize=8)
    matrix.set_yticks(range(len(names)), names, fontsize=8)

    confusion = (1 - probabilities.square().sum(0)).numpy()
    shade = show(pixels, confusion, 'Confusion of each pixel (1 - sum of p²)', vmin=0, vmax=1)
    figure.colorbar(shade, ax=pixels, shrink=0.8)
    return rendered(figure)


def class_confusion(probabilities: Tensor, weight: Tensor) -> Tensor:
    """Return RCC's matrix for one CHW image, with each row summing to 1."""
    unfolded = (probabilities * weight).flatten(1)
    unfolded = unfolded / unfolded.sum(1, keepdim=True).clamp(min=1e-12)
    confusion = unfolded @ unfolded.T
    return confusion / confusion.sum(1, keepdim=True).clamp(min=1e-30)
