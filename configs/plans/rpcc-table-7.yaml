title: RPCC's threshold and beta
source: source-only_refinenet-lw-r101_60k_cityscapes-600x600
metrics: [foggy_driving/mIoU]
methods:
  threshold:
    config: rpcc_refinenet-lw-r101_60k_cityscapes-to-foggyzurich-600x600
    sweep:
      model.pseudo_labeler.threshold: [-19, -17, -15, -13, -11]
  beta:
    config: rpcc_refinenet-lw-r101_60k_cityscapes-to-foggyzurich-600x600
    sweep:
      model.pseudo_labeler.beta: [[0.6, 1.0], [0.7, 1.0], [0.8, 1.0], [0.9, 1.0], [1.0, 1.0]]
