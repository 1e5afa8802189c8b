import shutil

from mmseg_rpcc import UsageError, apis
from mmseg_rpcc.apis.recipe import adaptation_settings
from mmseg_rpcc.cli import main
from mmseg_rpcc.engine.safe_load import read_from_file
from mmseg_rpcc.visualization.report import ClassChange, verdict

import cv2
import numpy as np
import pytest
import torch
from mmseg.apis import MMSegInferencer, inference_model, init_model
from mmseg.datasets import BaseSegDataset
from mmseg.registry import DATASETS, MODELS
from PIL import Image

from tests.helpers import DAY, RPCC, SOURCE, assert_same, run_python

IMAGE = np.random.default_rng(0).integers(256, size=(96, 128, 3), dtype=np.uint8)


def weights(path, prefix=''):
    state = read_from_file(path)['state_dict']
    return {key[len(prefix) :]: state[key] for key in state if key.startswith(prefix)}


def opened(folder):
    return init_model(folder / 'config.py', str(folder / 'model.pth'), device='cpu')


@pytest.fixture(scope='module')
def adapted(stock, scenes, tmp_path_factory):
    root, target = tmp_path_factory.mktemp("it's adapted"), scenes / 'target' / 'images'
    main(
        [
            'adapt',
            *map(str, stock),
            '--target',
            str(target),
            '--work-dir',
            str(root),
            '--iters',
            '2',
        ]
    )
    return root


def test_adapt_writes_a_model_folder_its_config_pictures_and_a_report(adapted, stock):
    after = weights(adapted / 'adapted' / 'model.pth')
    assert_same(after, weights(adapted / 'iter_2.pth', 'student.'))
    assert not torch.equal(
        after['decode_head.conv_seg.bias'], weights(stock[1])['decode_head.conv_seg.bias']
    )
    assert opened(adapted / 'adapted').dataset_meta['classes'][-1] == '$car^{$'
    assert Image.open(adapted / 'report.png').width > 1000
    drawn = {path.name for path in adapted.rglob('vis_image/*.png')}
    assert drawn == {
        f'{name}_{step}.png' for name in ('pseudo_labels', 'confusion') for step in (1, 2)
    }
    assert (
        0
        <= apis.test(apis.load_config(adapted / 'config.py'), adapted / 'iter_2.pth')['mIoU']
        <= 100
    )


def test_a_stopped_adapt_goes_on_to_the_same_model(adapted, stock, scenes, tmp_path):
    def stop(done, total):
        if done == 2:
            raise KeyboardInterrupt

    arguments, steps = (*stock, scenes / 'target' / 'images', tmp_path), []
    with pytest.raises(KeyboardInterrupt):
        apis.adapt(*arguments, 2, stop)
    with pytest.raises(UsageError, match='holds another run'):
        apis.adapt(*arguments, 3)
    done = apis.adapt(*arguments, 2, lambda done, total: steps.append(done))
    assert steps == [2]
    assert_same(weights(done.model / 'model.pth'), weights(adapted / 'adapted' / 'model.pth'))
    for field in ('before', 'after'):
        assert sum(getattr(each, field) for each in done.changes.values()) == pytest.approx(100)
    assert any(each.sure is not None and 0 <= each.sure <= 100 for each in done.changes.values())


def test_options_reach_the_run_and_other_images_are_another_run(stock, scenes, tmp_path):
    target = shutil.copytree(
        scenes / 'target' / 'images', tmp_path / '{{fileDirname}} {{_base_.x}}'
    )
    options = {
        'optim_wrapper.optimizer.lr': 1e-5,
        'randomness.seed': 7,
        'train_dataloader.batch_size': 5,
    }
    options.update({'model.decode_head.dropout_ratio': 0.3, 'default_hooks.pictures.interval': 9})
    arguments = dict(target=target, work_dir=tmp_path / 'run', iterations=1, options=options)
    cfg = apis.load_config(apis.adapt(*stock, **arguments).config)
    assert (
        cfg.optim_wrapper.optimizer.lr,
        cfg.randomness.seed,
        cfg.train_dataloader.batch_size,
    ) == (1e-5, 7, 5)
    assert cfg.model.segmentor.decode_head.dropout_ratio == 0.3
    assert cfg.target_dataloader.dataset.data_root == str(target)
    (tmp_path / 'run' / 'last_checkpoint').unlink()
    next(target.iterdir()).unlink()
    with pytest.raises(UsageError, match='with other images'):
        apis.adapt(*stock, **arguments)


def test_a_test_set_that_the_folder_could_not_use_is_left_out(stock, tmp_path):
    DATASETS.register_module(
        'MyData', True, type('MyData', (BaseSegDataset,), {'__module__': 'mine'})
    )
    usual = apis.load_config(stock[0]).test_dataloader.dataset
    for name, dataset in dict(
        own=dict(usual, type='MyData'), joined=dict(type='ConcatDataset', datasets=[usual])
    ).items():
        cfg = apis.load_config(stock[0], {'test_dataloader.dataset': dict(dataset, _delete_=True)})
        exported = apis.load_config(apis.export(cfg, stock[1], tmp_path / name).config)
        assert exported.test_dataloader == dict(dataset=dict(pipeline=usual.pipeline))


def test_adapt_refuses_what_it_cannot_do_before_it_writes(
    adapted, stock, scenes, day_checkpoint, tmp_path
):
    target, folder = scenes / 'target' / 'images', adapted / 'adapted'
    moved = apis.load_config(stock[0], {'train_dataloader.dataset.data_root': 'absent'})
    fewer = apis.load_config(stock[0], {'train_dataloader.dataset.metainfo.classes': ['a', 'b']})
    for arguments, message in (
        ((moved, stock[1], target, tmp_path), r'(?s)cannot be read.*predict \.\.\. --adapt'),
        ((folder / 'config.py', folder / 'model.pth', target, tmp_path), 'has none.*--adapt'),
        ((DAY, day_checkpoint, target, tmp_path), 'colour-thermal'),
        ((fewer, stock[1], target, tmp_path), 'predicts 6 classes'),
        ((stock[0], day_checkpoint, target, tmp_path), 'matches nothing'),
        ((*stock, tmp_path / 'absent', tmp_path), 'no such folder'),
        ((*stock, tmp_path, tmp_path / 'run'), 'lies in the target'),
        ((*stock, target, stock[1].parent), 'holds another run'),
        ((*stock, target, folder), 'holds another run'),
    ):
        with pytest.raises(UsageError, match=message):
            apis.adapt(*arguments)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ('backbone', 'images', 'expected'),
    [
        ('resnet18', 10, (250, 0.99, 'SGD')),
        ('mit-b0', 400, (1000, 0.9975, 'AdamW')),
        ('resnet18', 10**5, (10000, 0.999, 'SGD')),
    ],
)
def test_the_settings_follow_the_model_and_the_run(backbone, images, expected):
    cfg = apis.load_config(SOURCE, {'model.backbone': backbone})
    run = adaptation_settings(cfg, 'steady', MODELS.build(cfg.model), 'a.pth', 'fog', images, None)
    chosen = (
        run['train_cfg']['max_iters'],
        run['model']['momentum'],
        run['optim_wrapper']['optimizer']['type'],
    )
    assert chosen == expected


def test_the_verdict_names_a_class_that_loses_three_quarters():
    changes = dict(
        road=ClassChange(60, 90, 80), tree=ClassChange(8, 1.9, 2), bus=ClassChange(0.01, 0, None)
    )
    assert verdict(changes).endswith(': tree (8.0% to 1.9%).')
    assert verdict(dict(tree=ClassChange(8, 2.1, 2))) == 'No class is vanishing.'


def test_mmsegs_apis_open_a_training_checkpoint_and_a_folder_alike(adapted):
    expected = inference_model(opened(adapted / 'adapted'), IMAGE).pred_sem_seg.data[0]
    for files in (('config.py', 'iter_2.pth'), ('adapted/config.py', 'adapted/model.pth')):
        config, checkpoint = (str(adapted / name) for name in files)
        assert torch.equal(
            inference_model(init_model(config, checkpoint, 'cpu'), IMAGE).pred_sem_seg.data[0],
            expected,
        )
        assert np.array_equal(
            MMSegInferencer(config, checkpoint, device='cpu')(IMAGE)['predictions'], expected
        )


def test_export_takes_either_network_and_no_training_state(adapted, stock, tmp_path):
    run = adapted / 'config.py', adapted / 'iter_2.pth'
    main(['export', *map(str, run), '--out', str(tmp_path), '--network', 'teacher'])
    assert_same(weights(tmp_path / 'model.pth'), weights(run[1], 'teacher.'))
    assert set(torch.load(tmp_path / 'model.pth', weights_only=True)) == {'meta', 'state_dict'}
    text = (tmp_path / 'config.py').read_text()
    assert not any(word in text for word in ('mmseg_rpcc', 'optim_wrapper', 'train_dataloader'))
    with pytest.raises(UsageError, match='never overwritten'):
        apis.export(*run, tmp_path)
    with pytest.raises(UsageError, match='has no teacher'):
        apis.export(*stock, tmp_path / 'other', 'teacher')


def test_a_folder_of_stock_parts_opens_without_the_plugin(adapted, tmp_path):
    code = f"""
import sys
sys.modules['mmseg_rpcc'] = None
try:
    from mmseg.apis import inference_model, init_model
except ImportError:
    print('mmseg does not import by itself')
    sys.exit()
model = init_model('config.py', 'model.pth', device='cpu')
print(inference_model(model, {str(tmp_path / 'a.png')!r}).pred_sem_seg.data.sum().item())
"""
    cv2.imwrite(str(tmp_path / 'a.png'), IMAGE)
    printed = run_python('-c', code, cwd=shutil.copytree(adapted / 'adapted', tmp_path / 'moved'))
    if 'by itself' in printed:
        pytest.skip('mmseg needs the plugin on mmcv-lite')
    expected = inference_model(opened(adapted / 'adapted'), IMAGE).pred_sem_seg.data.sum()
    assert int(printed.split()[-1]) == expected


def test_auto_sizes_and_presets_are_written_out_as_stock_parts(tmp_path):
    head = dict(_delete_=True, type='SegformerHead', in_channels='auto', channels=8, num_classes=6)
    cfg = apis.load_config(SOURCE, {'model.backbone': 'resnet18', 'model.decode_head': head})
    torch.save(MODELS.build(cfg.model).state_dict(), tmp_path / 'bare.pth')
    assert not apis.export(cfg, tmp_path / 'bare.pth', tmp_path).needs_plugin
    model = apis.load_config(tmp_path / 'config.py').model
    assert (model.type, model.backbone) == ('EncoderDecoder', dict(type='ResNet', depth=18))
    assert model.decode_head.in_channels == [64, 128, 256, 512]
    assert opened(tmp_path).dataset_meta['classes'][0] == 'sky'


@pytest.mark.parametrize('kind', ['stock', 'rpcc', 'thermal'])
def test_onnx_gives_the_models_logits_on_pixels(
    kind, stock, source_checkpoint, day_checkpoint, tmp_path
):
    runtime = pytest.importorskip('onnxruntime')
    run = dict(stock=stock, rpcc=(RPCC, source_checkpoint), thermal=(DAY, day_checkpoint))[kind]
    done = apis.export(*run, tmp_path, onnx=True)
    assert (done.needs_plugin, done.onnx_size) == (kind != 'stock', None)
    image = np.dstack([IMAGE, IMAGE[::-1, :, :1]]) if kind == 'thermal' else IMAGE
    expected = inference_model(opened(tmp_path), image).seg_logits.data.numpy()
    pixels = image.transpose(2, 0, 1)[None].astype(np.float32)
    (logits,) = runtime.InferenceSession(str(done.onnx)).run(None, dict(image=pixels))
    np.testing.assert_allclose(logits[0], expected, atol=1e-3)


def test_a_pooled_head_is_exported_for_one_size_or_refused(tmp_path):
    pytest.importorskip('onnxruntime')
    head = dict(_delete_=True, type='PSPHead', in_channels='auto', channels=8, num_classes=6)
    cfg = apis.load_config(SOURCE, {'model.decode_head': head})
    torch.save(MODELS.build(cfg.model).state_dict(), tmp_path / 'bare.pth')
    with pytest.raises(UsageError, match='cannot be exported to ONNX at 160x160'):
        apis.export(cfg, tmp_path / 'bare.pth', tmp_path / 'out', onnx=True, size=(160, 160))
    assert not (tmp_path / 'out').exists()
    done = apis.export(cfg, tmp_path / 'bare.pth', tmp_path / 'out', onnx=True, size=(192, 192))
    assert done.onnx_size == (192, 192)
