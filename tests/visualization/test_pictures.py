from mmseg_rpcc import apis
from mmseg_rpcc.visualization.overlay import Overlay
from mmseg_rpcc.visualization.self_training import class_confusion

import numpy as np
import pytest
import torch
from mmengine.visualization import LocalVisBackend
from mmseg.registry import VISBACKENDS
from PIL import Image

from tests.helpers import NIGHT, RPCC, assert_same, snapshot, tiny_config


def test_training_pictures_reach_every_back_end_and_change_no_weight(scenes, tmp_path):
    received = []

    class Recorder(LocalVisBackend):
        def add_image(self, name, image, step=0, **_):
            received.append((name, step, image.dtype, image.shape[2]))

    plain = apis.train(tiny_config(RPCC, scenes, tmp_path))
    cfg = tiny_config(RPCC, scenes, tmp_path, {'default_hooks.pictures.interval': 3})
    VISBACKENDS.register_module(module=Recorder, force=True)
    cfg.visualizer.vis_backends = [dict(type='Recorder')]
    assert_same(snapshot(apis.train(cfg).model), snapshot(plain.model))
    assert received == [(name, 3, np.uint8, 3) for name in ('pseudo_labels', 'confusion')]


@pytest.mark.parametrize('hooks', [[], [dict(type='NightTTAHook')]])
def test_each_branch_is_drawn_with_or_without_adaptation(hooks, scenes, day_checkpoint, tmp_path):
    cfg = tiny_config(NIGHT, scenes, tmp_path, dict(custom_hooks=hooks))
    cfg.default_hooks.visualization.update(draw=True, interval=1)
    apis.test(cfg, day_checkpoint)
    (picture,) = tmp_path.rglob('branches_1.png')
    assert Image.open(picture).width > 1500


def test_the_drawn_matrix_is_rccs_with_rows_that_sum_to_one():
    probabilities, weight = torch.randn(4, 6, 7).double().softmax(0), torch.rand(6, 7).double()
    unfolded = (probabilities * weight).reshape(4, -1).numpy()
    unfolded = unfolded / unfolded.sum(1, keepdims=True)
    expected = unfolded @ unfolded.T
    np.testing.assert_allclose(
        class_confusion(probabilities, weight), expected / expected.sum(1, keepdims=True)
    )


def test_an_overlay_is_half_the_class_colour_with_a_legend_of_what_it_shows():
    meta = dict(classes=['a', 'b', 'c'], palette=[[200, 0, 0], [0, 0, 100], [0, 77, 0]])
    classes = np.uint8([[0] * 100 + [1] * 100] * 4)
    picture = Overlay(meta)(np.full((4, 200, 3), 50, np.uint8), classes, whole_legend=False)
    assert picture[0, [0, -1], ::-1].tolist() == [[125, 25, 25], [25, 25, 75]]
    legend = picture[4:, :, ::-1].reshape(-1, 3).tolist()
    assert [colour in legend for colour in meta['palette']] == [True, True, False]


def test_eefs_weights_are_not_drawn_where_they_were_not_used(scenes, day_checkpoint, tmp_path):
    cfg = tiny_config(NIGHT, scenes, tmp_path)
    cfg.custom_hooks = [dict(type='SteadyTTAHook', gate=False)]
    cfg.default_hooks.visualization.update(draw=True, interval=1)
    apis.test(cfg, day_checkpoint)
    pictures = [path.name for path in tmp_path.rglob('*.png')]
    assert pictures
    assert not any(name.startswith('branches') for name in pictures)
