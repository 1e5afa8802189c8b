title: Day, night and day again, frame by frame
source: source-only_three-branch-r18_mf1-day-augmented
seeds: [0, 1, 2]
metrics: [day/mIoU.subset, night/mIoU.subset, day_again/mIoU.subset, day/mIoU, night/mIoU, day_again/mIoU]
methods:
  no adaptation:
    config: steady-tta_three-branch-r18_mf1-day-night-day
    train: false
    options: {custom_hooks: []}
  batch statistics:
    config: steady-tta_three-branch-r18_mf1-day-night-day
    options: {custom_hooks.0.type: BatchStatisticsHook}
  SteadyTTA: steady-tta_three-branch-r18_mf1-day-night-day
