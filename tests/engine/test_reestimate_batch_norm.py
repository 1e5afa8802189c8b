from mmseg_rpcc.datasets import TargetStream

import torch
from mmengine.runner import Runner

from tests.helpers import tiny_config


def test_statistics_become_the_mean_over_target_batches(scenes, source_checkpoint, tmp_path):
    cfg = tiny_config('continued_refinenet-lw-tiny_streets-to-fog', scenes, tmp_path)
    cfg.target_dataloader = tiny_config(
        'rpcc_refinenet-lw-tiny_streets-to-fog', scenes, tmp_path
    ).target_dataloader
    cfg.custom_hooks = [dict(type='ReestimateBatchNormHook', batches=3)]
    cfg.load_from = source_checkpoint
    runner = Runner.from_cfg(cfg)
    runner.test()
    model = runner.model
    batches = zip(range(3), TargetStream(cfg.target_dataloader).loader(runner.seed))
    images = torch.cat([model.data_preprocessor(batch, True)['inputs'] for _, batch in batches])
    expected = model.backbone.conv1(images).mean(dim=(0, 2, 3)).detach()
    torch.testing.assert_close(model.backbone.bn1.running_mean, expected, rtol=1e-3, atol=1e-4)
    assert not model.backbone.bn1.training
