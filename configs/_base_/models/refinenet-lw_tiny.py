# A quarter-width ResNet-18 that learns the synthetic scenes from scratch in seconds.
_base_ = './refinenet-lw_r101.py'

model = dict(
    data_preprocessor=dict(size=(80, 80)),
    backbone=dict(depth=18, stem_channels=16, base_channels=16, init_cfg=None),
    decode_head=dict(channels=32, num_classes=6),
)
