# With FIFO's preprocessing, so that its Cityscapes weights fit: BGR, less the mean, and undivided.
_base_ = './refinenet-lw_r101.py'

model = dict(
    data_preprocessor=dict(
        mean=[104.00698793, 116.66876762, 122.67891434], std=[1.0, 1.0, 1.0], bgr_to_rgb=False
    ),
    backbone=dict(init_cfg=dict(type='PretrainedBGR')),
)
