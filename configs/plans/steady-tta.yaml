title: SteadyTTA at night, less one part at a time, and where it could do harm
source: source-only_three-branch-r18_mf1-day
seeds: [0, 1, 2]
metrics: [mIoU, mIoU.subset]
methods:
  SteadyTTA: steady-tta_three-branch-r18_mf1-night
  source statistics:
    config: steady-tta_three-branch-r18_mf1-night
    options: {custom_hooks.0.target_share: 0}
  no brightening:
    config: steady-tta_three-branch-r18_mf1-night
    options: {custom_hooks.0.brighten: false}
  colour trusted:
    config: steady-tta_three-branch-r18_mf1-night
    options: {custom_hooks.0.distrust_dark: false}
  one view:
    config: steady-tta_three-branch-r18_mf1-night
    options: {custom_hooks.0.second_view: null}
  in order at batch 1:
    config: steady-tta_three-branch-r18_mf1-night
    options: {test_dataloader.batch_size: 1, test_dataloader.sampler.shuffle: false}
  augmented source, no adaptation:
    config: source-only_three-branch-r18_mf1-day-augmented
    source: &augmented source-only_three-branch-r18_mf1-day-augmented
  augmented source, Night-TTA:
    config: night-tta_three-branch-r18_mf1-night
    source: *augmented
  augmented source, SteadyTTA:
    config: steady-tta_three-branch-r18_mf1-night
    source: *augmented
  augmented source, no gate:
    config: steady-tta_three-branch-r18_mf1-night
    source: *augmented
    options: {custom_hooks.0.gate: false}
