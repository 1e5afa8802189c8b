_base_ = './hrda_refinenet-lw-r18_camvid-day-to-fog.py'

model = dict(
    pseudo_labeler=dict(_delete_=True, type='DEPL'),
    target_passes=[
        dict(
            _base_.model.target_passes[0],
            losses=[dict(type='DEPLLoss'), dict(type='RCCLoss', loss_weight=0.05)],
        )
    ],
)
