# A quarter-width ResNet-18 that learns the synthetic scenes from scratch in seconds.
_base_ = './refinenet-lw_r101.py'

model = dict(
    data_preprocessor=dict(size=(80, 80)),
    backbone=dict(depth=18, stem_channels=16, base_channels=16, init_cfg=None),
    decode_head=dict(in_channels=[16, 32, 64, 128], channels=32, num_classes=6),
)
