# Small enough for a CPU, and sized for CamVid.
_base_ = './refinenet-lw_r101.py'

model = dict(
    data_preprocessor=dict(size=(192, 192)),
    backbone=dict(depth=18, init_cfg=dict(checkpoint='hf://timm/resnet18.tv_in1k')),
    decode_head=dict(channels=64, num_classes=11),
)
