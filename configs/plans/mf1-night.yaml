title: MF-1 at night
source: source-only_three-branch-r18_mf1-day
seeds: [0, 1, 2]
metrics: [mIoU, mIoU.subset, mIoU.colour.subset, mIoU.thermal.subset, mIoU.interaction.subset]
methods:
  source model: source-only_three-branch-r18_mf1-day
  SteadyTTA: steady-tta_three-branch-r18_mf1-night
  batch statistics:
    config: night-tta_three-branch-r18_mf1-night
    options: {custom_hooks.0.type: BatchStatisticsHook}
  Tent:
    config: night-tta_three-branch-r18_mf1-night
    options: {custom_hooks.0.type: TentHook}
    sweep: {custom_hooks.0.lr: [1e-5, 1e-3]}
  CoTTA:
    config: night-tta_three-branch-r18_mf1-night
    options: {custom_hooks.0.type: CoTTAHook}
    sweep: {custom_hooks.0.lr: [1e-5, 1e-3]}
  xMUDA:
    config: night-tta_three-branch-r18_mf1-night
    options: {custom_hooks.0.type: XMUDAHook}
    sweep: {custom_hooks.0.lr: [1e-5, 1e-3]}
  xMUDA-PL:
    config: night-tta_three-branch-r18_mf1-night
    options: {custom_hooks.0.type: XMUDAPLHook}
    sweep: {custom_hooks.0.lr: [1e-5, 1e-3]}
  MM-TTA:
    config: night-tta_three-branch-r18_mf1-night
    options: {custom_hooks.0.type: MMTTAHook}
    sweep: {custom_hooks.0.lr: [1e-5, 1e-3]}
  Night-TTA:
    config: night-tta_three-branch-r18_mf1-night
    options: {custom_hooks.0.type: NightTTAHook}
    sweep: {custom_hooks.0.lr: [1e-5, 1e-3]}
  Night-TTA, other fusion:
    config: night-tta_three-branch-r18_mf1-night
    sweep: {model.ensemble.mode: [mean, image]}
  Night-TTA, in order at batch 1:
    config: night-tta_three-branch-r18_mf1-night
    options: {test_dataloader.batch_size: 1, test_dataloader.sampler.shuffle: false}
  Night-TTA, bfloat16:
    config: night-tta_three-branch-r18_mf1-night
    options: {custom_hooks.0.precision: bfloat16}
