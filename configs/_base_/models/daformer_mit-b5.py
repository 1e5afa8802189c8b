model = dict(
    type='AutoEncoderDecoder',
    data_preprocessor=dict(
        type='SegDataPreProcessor',
        mean=[123.675, 116.28, 103.53],
        std=[58.395, 57.12, 57.375],
        bgr_to_rgb=True,
        size=(512, 512),
    ),
    backbone=dict(
        type='MiT',
        variant='b5',
        init_cfg=dict(
            type='Pretrained',
            checkpoint='https://download.openmmlab.com/mmsegmentation/v0.5/pretrain/segformer/'
            'mit_b5_20220624-658746d9.pth',
        ),
    ),
    decode_head=dict(type='DAFormerHead', in_channels='auto', channels=256, num_classes=19),
    train_cfg=dict(),
    test_cfg=dict(mode='whole'),
)
