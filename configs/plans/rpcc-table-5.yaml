title: RPCC's ablation
source: source-only_refinenet-lw-r101_60k_cityscapes-600x600
seeds: [0, 1, 2]
metrics: [foggy_driving/mIoU]
methods:
  baseline: source-only_refinenet-lw-r101_60k_cityscapes-600x600
  confidence: confidence_refinenet-lw-r101_60k_cityscapes-to-foggyzurich-600x600
  RCC: rcc_refinenet-lw-r101_60k_cityscapes-to-foggyzurich-600x600
  DEPL: depl_refinenet-lw-r101_60k_cityscapes-to-foggyzurich-600x600
  confidence, RCC: confidence-rcc_refinenet-lw-r101_60k_cityscapes-to-foggyzurich-600x600
  static energy, RCC: static-energy-rcc_refinenet-lw-r101_60k_cityscapes-to-foggyzurich-600x600
  DEPL, RCC on the whole prediction: depl-whole-rcc_refinenet-lw-r101_60k_cityscapes-to-foggyzurich-600x600
  DEPL, RCC without normalisation: depl-unnormalised-rcc_refinenet-lw-r101_60k_cityscapes-to-foggyzurich-600x600
  RPCC: rpcc_refinenet-lw-r101_60k_cityscapes-to-foggyzurich-600x600
