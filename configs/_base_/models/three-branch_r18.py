# Small enough for a CPU: ResNet-18 under RefineNet-lw in each branch.
_base_ = './three-branch_feanet-r152.py'

model = dict(
    # Thermal takes the mean of ImageNet's colours, as its stem takes the mean of their kernels.
    data_preprocessor=dict(
        mean=[123.675, 116.28, 103.53, 114.495], std=[58.395, 57.12, 57.375, 57.63]
    ),
    backbone=dict(
        type='ResNet',
        depth=18,
        out_indices=[0, 1, 2, 3],
        init_cfg=dict(checkpoint='hf://timm/resnet18.tv_in1k'),
    ),
    decode_head=dict(type='RefineNetLWHead', channels=64),
)
