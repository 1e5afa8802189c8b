model = dict(
    type='ThreeBranchSegmentor',
    data_preprocessor=dict(
        type='ColourThermalPreProcessor',
        mean=[0.0] * 4,
        std=[255.0] * 4,
        bgr_to_rgb=True,
        size_divisor=32,
    ),
    backbone=dict(
        type='FEANetEncoder',
        depth=152,
        out_indices=[3],
        init_cfg=dict(type='Pretrained', checkpoint='hf://timm/resnet152.tv_in1k'),
    ),
    decode_head=dict(
        type='FEANetHead',
        in_channels='auto',
        num_classes=9,
        loss_decode=dict(type='DiceCrossEntropyLoss'),
    ),
    fusion=dict(type='CMSA'),
    ensemble=dict(type='EEF', temperature=2.0, mode='pixel'),
    test_cfg=dict(mode='whole'),
)
