title: RPCC's momentum and loss weights
source: source-only_refinenet-lw-r101_60k_cityscapes-600x600
metrics: [foggy_driving/mIoU]
methods:
  momentum:
    config: rpcc_refinenet-lw-r101_60k_cityscapes-to-foggyzurich-600x600
    sweep:
      model.momentum: [0.9, 0.99, 0.999, 0.9999]
  RCC weight:
    config: rpcc_refinenet-lw-r101_60k_cityscapes-to-foggyzurich-600x600
    sweep:
      model.target_passes.0.losses.1.loss_weight: [0.03, 0.04, 0.05, 0.06, 0.07]
  DEPL weight:
    config: rpcc_refinenet-lw-r101_60k_cityscapes-to-foggyzurich-600x600
    sweep:
      model.target_passes.0.losses.0.loss_weight: [0.5, 1.0, 5.0]
