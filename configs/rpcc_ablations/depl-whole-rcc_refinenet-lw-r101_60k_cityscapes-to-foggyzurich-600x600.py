_base_ = '../rpcc/rpcc_refinenet-lw-r101_60k_cityscapes-to-foggyzurich-600x600.py'

model = dict(
    target_passes=[
        dict(
            losses=[
                dict(type='DEPLLoss'),
                dict(type='RCCLoss', loss_weight=0.05, reliable_only=False),
            ]
        )
    ]
)
