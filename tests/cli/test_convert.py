import argparse
import re

from mmseg_rpcc import UsageError, apis
from mmseg_rpcc.cli import main
from mmseg_rpcc.engine.safe_load import read_from_file

import numpy as np
import pytest
import torch
from mmseg.apis import inference_model, init_model
from mmseg.models.backbones import ResNet
from mmseg.registry import MODELS

from tests.helpers import (
    PAPER,
    assert_matches_reference,
    assert_same,
    reference_weights,
    shrunk_config,
)

IMAGENET = [(30 - 123.675) / 58.395, (20 - 116.28) / 57.12, (10 - 103.53) / 57.375]


def fifo_weights(classes=19):
    """A RefineNet-lw-50 under FIFO's names."""
    weights = dict(ResNet(50).state_dict())
    for level, (stage, width) in enumerate(zip((2048, 1024, 512, 256), (512, 256, 256, 256)), 1):
        shapes = {f'p_ims1d2_outl{level}_dimred': (width, stage)}
        for link in range(1, 5):
            shapes[f'mflow_conv_g{level}_pool.0.{link}_outvar_dimred'] = (width, width)
        if level > 1:
            shapes[f'adapt_stage{level}_b2_joint_varout_dimred'] = (width, width)
        if level < 4:
            shapes[f'mflow_conv_g{level}_b3_joint_varout_dimred'] = (256, width)
        weights.update(
            {f'{key}.weight': torch.randn(*shape, 1, 1) / 99 for key, shape in shapes.items()}
        )
    return {
        **weights,
        'clf_conv.weight': torch.randn(classes, 256, 3, 3),
        'clf_conv.bias': torch.randn(classes),
    }


def opened(folder):
    return init_model(folder / 'config.py', str(folder / 'model.pth'), device='cpu')


@pytest.fixture(scope='module')
def fifo(tmp_path_factory):
    """A model folder from a training snapshot, saved under DataParallel by an old torch."""
    folder, weights = tmp_path_factory.mktemp('fifo'), fifo_weights()
    snapshot = dict(
        state_dict={f'module.{key}': weights[key] for key in weights if 'tracked' not in key},
        fogpass1_state_dict={'hidden.weight': torch.ones(2)},
        train_iter=5,
        args=argparse.Namespace(gpu=0),
    )
    torch.save(snapshot, folder / 'FIFO.pth', _use_new_zipfile_serialization=False)
    assert apis.convert(folder / 'FIFO.pth', folder).left_out == ['fogpass1_state_dict']
    return folder


@pytest.mark.parametrize(
    ('name', 'parameters', 'last_class', 'preprocessed'),
    [
        (
            'refinenet_lw101',
            46_345_043,
            'bicycle',
            [10 - 104.00699, 20 - 116.66877, 30 - 122.67891],
        ),
        ('daformer', 85_155_283, 'bicycle', IMAGENET),
        ('hrda', 85_685_990, 'bicycle', IMAGENET),
        ('feanet', 255_207_130, 'bump', [30 / 255, 20 / 255, 10 / 255, 40 / 255]),
    ],
)
def test_a_converted_model_is_the_authors(
    name, parameters, last_class, preprocessed, reference, tmp_path
):
    torch.save(reference_weights(reference, name), tmp_path / 'theirs.pth')
    main(['convert', str(tmp_path / 'theirs.pth'), '--out', str(tmp_path / 'ours')])
    model = opened(tmp_path / 'ours')
    for path in tmp_path.rglob('*.pth'):
        path.unlink()
    assert sum(parameter.numel() for parameter in model.parameters()) == parameters
    if name == 'hrda':
        assert (model.detail_size, model.test_cfg.mode) == ((512, 512), 'slide')
        model.detail_size = (96, 96)  # The fixture's.
    assert_matches_reference(model, reference, name)
    assert model.dataset_meta['classes'][-1] == last_class
    bgr = torch.tensor([10, 20, 30, 40][: len(preprocessed)]).view(-1, 1, 1)
    inputs = model.data_preprocessor(dict(inputs=[bgr]))['inputs']
    assert inputs.flatten().tolist() == pytest.approx(preprocessed)


def test_mits_imagenet_weights_and_an_unstripped_checkpoint(reference, downloads, tmp_path):
    weights = reference_weights(reference, 'daformer')
    # Two blocks in each stage make a MiT-B1.
    weights = {key: weights[key] for key in weights if not re.search(r'block\d\.(?![01]\.)', key)}
    spare = {'ema_model.backbone.norm1.bias': torch.ones(1), 'imnet_model.x': torch.ones(1)}
    torch.save(dict(state_dict={**weights, **spare}, meta=dict(iter=4)), tmp_path / 'whole.pth')
    start = 'model.backbone.'
    imagenet = {key[len(start) :]: weights[key] for key in weights if key.startswith(start)}
    torch.save({**imagenet, 'head.weight': torch.ones(1000, 512)}, tmp_path / 'mit.pth')

    whole = apis.convert(tmp_path / 'whole.pth', tmp_path / 'whole')
    backbone = apis.convert(tmp_path / 'mit.pth', tmp_path / "mit's")
    assert (whole.left_out, backbone.left_out) == (['ema_model.*', 'imnet_model.*'], ['head.*'])
    mit = MODELS.build(apis.load_config(backbone.config).backbone)
    mit.init_weights()
    assert_same(mit.state_dict(), opened(tmp_path / 'whole').backbone.state_dict())
    resize = apis.load_config(whole.config).test_dataloader.dataset.pipeline[1]
    assert resize.scale == (1024, 540)


def test_a_folder_predicts_and_is_scored_under_the_papers_protocol(fifo, downloads, tmp_path):
    assert inference_model(opened(fifo), np.zeros((20, 30, 3), np.uint8)).pred_sem_seg.shape == (
        20,
        30,
    )
    cfg = apis.load_config(fifo / 'config.py', {'test_dataloader.num_workers': 0}, tmp_path)
    assert 0 <= apis.test(cfg, fifo / 'model.pth')['acdc_fog/mIoU'] <= 100


def test_the_papers_config_starts_from_it_and_other_preprocessing_is_refused(
    fifo, downloads, tmp_path
):
    cfg = shrunk_config(PAPER, tmp_path)
    cfg.model.segmentor = apis.load_config(
        PAPER, {'model.segmentor.backbone.depth': 50}
    ).model.segmentor
    cfg.model.segmentor.data_preprocessor.size = (64, 64)
    cfg.merge_from_dict({'load_from': str(fifo / 'model.pth'), 'model.momentum': 1.0})
    cfg.optim_wrapper.optimizer.lr = 0
    teacher = apis.train(cfg).model.teacher
    expected = read_from_file(fifo / 'FIFO.pth')['state_dict']['module.clf_conv.weight']
    assert torch.equal(teacher.decode_head.conv_seg.weight, expected)
    cfg.model.segmentor.data_preprocessor.bgr_to_rgb = True
    for checkpoint in (fifo / 'model.pth', tmp_path / 'iter_1.pth'):
        with pytest.raises(UsageError, match='trained with the preprocessing'):
            apis.test(cfg, checkpoint)


def test_imagenet_kernels_are_reversed_for_a_bgr_model(tmp_path):
    imagenet = ResNet(18).state_dict()
    torch.save(imagenet, tmp_path / 'rgb.pth')
    backbone = apis.load_config('refinenet-lw_r101-bgr').model.backbone
    backbone.update(depth=18, init_cfg=dict(checkpoint=str(tmp_path / 'rgb.pth')))
    resnet = MODELS.build(backbone)
    resnet.init_weights()
    expected = {**imagenet, 'conv1.weight': imagenet['conv1.weight'][:, [2, 1, 0]]}
    torch.testing.assert_close(dict(resnet.state_dict()), expected)


def test_another_class_count_gets_numbered_classes(tmp_path):
    torch.save(fifo_weights(classes=5), tmp_path / 'own.pth')
    apis.convert(tmp_path / 'own.pth', tmp_path)
    model = opened(tmp_path)
    assert (model.dataset_meta['classes'][-1], len(model.dataset_meta['palette'])) == ('class_4', 5)
    assert inference_model(model, np.zeros((20, 30, 3), np.uint8)).seg_logits.data.shape == (
        5,
        20,
        30,
    )


def test_every_tensor_is_accounted_for(tmp_path):
    weights = fifo_weights()
    del weights['layer2.1.conv1.weight']
    weights.update({'aux.weight': torch.ones(1), 'layer1.7.bn1.bias': torch.ones(1)})
    weights.update({'bn1.bias': torch.ones(3), 'clf_conv.bias': torch.full([19], torch.nan)})
    torch.save(weights, tmp_path / 'odd.pth')
    with pytest.raises(UsageError) as refusal:
        apis.convert(tmp_path / 'odd.pth', tmp_path / 'out')
    assert str(refusal.value).splitlines()[1:] == [
        '  unknown: aux.weight, layer1.7.bn1.bias',
        '  of another shape: bn1.bias [3] instead of [64]',
        '  not finite: clf_conv.bias',
        '  missing, by our names: backbone.layer2.1.conv1.weight',
    ]
    assert not (tmp_path / 'out').exists()


def test_unknown_and_truncated_files_and_a_used_folder_are_refused(fifo, tmp_path):
    torch.save({'fc.weight': torch.ones(1)}, tmp_path / 'other.pth')
    (tmp_path / 'cut.pth').write_bytes((fifo / 'FIFO.pth').read_bytes()[:100000])
    for file, out, message in (
        (
            tmp_path / 'other.pth',
            tmp_path,
            'other.pth is not a checkpoint of .* It holds fc.weight',
        ),
        (tmp_path / 'cut.pth', tmp_path, 'cut.pth is truncated'),
        (tmp_path / 'absent.pth', tmp_path, 'no such checkpoint'),
        (fifo / 'FIFO.pth', fifo, 'config.py exists'),
        (fifo / 'FIFO.pth', tmp_path / 'cut.pth', 'is a file'),
    ):
        with pytest.raises(SystemExit, match=f'^mmseg-rpcc: error: .*{message}'):
            main(['convert', str(file), '--out', str(out)])
