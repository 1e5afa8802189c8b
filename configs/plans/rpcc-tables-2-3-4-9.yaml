title: Cityscapes to Foggy Zurich
source: source-only_refinenet-lw-r101_60k_cityscapes-600x600
seeds: [0, 1, 2]
metrics: [foggy_driving/mIoU, acdc_fog/mIoU, acdc_rain/mIoU, acdc_snow/mIoU]
methods:
  baseline: source-only_refinenet-lw-r101_60k_cityscapes-600x600
  FDA: fda_refinenet-lw-r101_60k_cityscapes-to-foggyzurich-600x600
  DAEN: daen_refinenet-lw-r101_60k_cityscapes-to-foggyzurich-600x600
  HRDA:
    config: hrda_mit-b5_40k_cityscapes-to-foggyzurich-1024x1024
    source: null
  RPCC: rpcc_refinenet-lw-r101_60k_cityscapes-to-foggyzurich-600x600
