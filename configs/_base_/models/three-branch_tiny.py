# Quarter-width ResNet-18s that learn the synthetic scenes from scratch in seconds.
_base_ = './three-branch_r18.py'

model = dict(
    data_preprocessor=dict(size_divisor=16),
    backbone=dict(stem_channels=16, base_channels=16, init_cfg=None),
    decode_head=dict(channels=16, num_classes=7),
)
