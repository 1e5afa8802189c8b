"""The wrapper around mmseg's own models, unchanged, with the loop's default speed-ups."""

import sys

from mmseg_rpcc import UsageError
from mmseg_rpcc.engine import BFloat16OptimWrapper
from mmseg_rpcc.engine.fast_layers import use_fast_layers
from mmseg_rpcc.engine.fast_layers.recompute import recomputing
from mmseg_rpcc.engine.layout import use_channels_last
from mmseg_rpcc.prediction.predictor import fast_step

import pytest
import torch
from mmengine.config import Config
from mmengine.model import revert_sync_batchnorm
from mmengine.structures import PixelData

from tests.helpers import MMSEG_FILES, as_batch, build_uda, frames, make_batch, sgd, tiny_segmentor

CONFIGS = MMSEG_FILES / 'configs'
# One for each way in which heads are arranged or return their logits.
KINDS = {
    '_base_/models/deeplabv3plus_r50-d8.py': ['decode', 'aux'],
    '_base_/models/segformer_mit-b0.py': ['decode'],
    '_base_/models/ocrnet_hr18.py': ['decode_0', 'decode_1'],
    '_base_/models/pointrend_r50.py': ['decode_0'],
    '_base_/models/danet_r50-d8.py': ['decode', 'aux'],
    '_base_/models/encnet_r50-d8.py': ['decode', 'aux'],
    '_base_/models/dmnet_r50-d8.py': ['decode', 'aux'],
    'pidnet/pidnet-s_2xb6-120k_1024x1024-cityscapes.py': ['decode'],
    '_base_/models/stdc.py': ['decode', 'aux_0', 'aux_1'],
    'ddrnet/ddrnet_23-slim_in1k-pre_2xb6-120k_cityscapes-1024x1024.py': ['decode'],
    'knet/knet-s3_r50-d8_fcn_8xb2-adamw-80k_ade20k-512x512.py': ['decode', 'aux'],
}


@pytest.mark.parametrize('config', KINDS)
def test_every_head_with_class_logits_learns_from_the_target(config, everything_is_large):
    if 'pointrend' in config and 'mmcv.ops' not in sys.modules:
        pytest.skip("onedl's PointRend needs a compiled mmcv")
    segmentor = Config.fromfile(CONFIGS / config).model
    segmentor.data_preprocessor.update(size=(64, 64))
    model = revert_sync_batchnorm(build_uda(segmentor, batch_norm='both'))
    use_channels_last(model)
    use_fast_layers(model)
    batch = make_batch(size=(64, 64))
    for sample in batch['source']['data_samples']:
        sample.gt_edge_map = PixelData(data=sample.gt_sem_seg.data % 2)  # For PIDNet.
    optimizer = sgd(model, lr=1e-4, wrapper=BFloat16OptimWrapper)
    with recomputing():
        log = model.train().train_step(batch, optimizer)
    assert [key.split('.')[1] for key in log if key.endswith('loss_depl')] == KINDS[config]
    assert all(torch.as_tensor(value).isfinite() for value in log.values())
    assert log['kept_share'] > 0

    model.eval().data_preprocessor.test_cfg = None
    images = frames(0, 1, (64, 64), channels=3)
    with torch.no_grad():
        stock = model.test_step(as_batch(images))[0].seg_logits.data
    for precision, tolerance in dict(float32=1e-4, bfloat16=0.2).items():
        ours = fast_step(model, precision)(as_batch(images))[0].seg_logits.data
        assert (ours - stock).norm() < tolerance * stock.norm()


def test_a_binary_head_keeps_pixels_of_both_classes():
    segmentor = tiny_segmentor()
    segmentor.decode_head.update(num_classes=2, out_channels=1, threshold=0.5)
    segmentor.decode_head.loss_decode.use_sigmoid = True
    model = build_uda(segmentor)
    for bias in (-3, 3):
        model.teacher.decode_head.conv_seg.weight.zero_()
        model.teacher.decode_head.conv_seg.bias.fill_(bias)
        log = model.train_step(make_batch(classes=2), sgd(model, lr=0))
        assert float(log['energy']) == pytest.approx(-1.5486, abs=1e-3)  # -log(2 cosh 1.5)
        assert log['target.decode.loss_depl'] > 0


@pytest.mark.parametrize('head', ['MaskFormerHead', 'Mask2FormerHead'])
def test_a_head_without_class_logits_is_refused_before_it_is_built(head):
    with pytest.raises(UsageError, match=f'{head} cannot be self-trained'):
        build_uda(tiny_segmentor(decode_head=dict(type=head)))
