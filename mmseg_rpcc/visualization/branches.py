"""Each branch of a colour-thermal model, over its share of the ensemble."""

from __future__ import annotations

from typing import Mapping

import numpy as np
from matplotlib.figure import Figure
from torch import Tensor

from .figures import add_legend, colour_table, plain_text, rendered, show


@plain_text()
def draw_branches(
    image: Tensor,
    class_maps: Mapping[str, Tensor],
    weights: Mapping[str, Tensor],
    dataset_meta: dict,
) -> np.ndarray:
    """Take a 4HW image in BGR order, and HW maps: the ensemble's classes come last."""
    columns, (height, width) = len(class_maps) + 1, image.shape[1:]
    figure = Figure(figsize=(3 * columns, 1.4 + 6 * height / width), layout='constrained')
    top, bottom = figure.subplots(2, columns)
    show(top[0], image[:3].flip(0).permute(1, 2, 0).clamp(0, 255).byte().numpy(), 'Colour')
    show(bottom[0], image[3].numpy(), 'Thermal', cmap='gray')
    for axes, (name, classes) in zip(top[1:], class_maps.items()):
        title = f'{name.capitalize()} branch' if name in weights else name.capitalize()
        show(axes, colour_table(dataset_meta)[classes.numpy()], title)
    for axes, weight in zip(bottom[1:], weights.values()):
        shade = show(axes, weight.numpy(), f'Its weight (mean {weight.mean():.2f})', vmin=0, vmax=1)
    bottom[-1].set_axis_off()
    figure.colorbar(shade, cax=bottom[-1].inset_axes([0.05, 0.05, 0.06, 0.9]))
    present = sorted(
        {each for classes in class_maps.values() for each in classes.unique().tolist()}
    )
    add_legend(figure, dataset_meta, present, columns=9)
    return rendered(figure)
