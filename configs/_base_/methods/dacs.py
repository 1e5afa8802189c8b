# The wrapper without its segmentor, as in rpcc.py. DAFormer, HRDA and MIC add parts to it.
dacs = dict(
    type='EMATeacherUDA',
    pseudo_labeler=dict(type='ConfidentShareLabeler', threshold=0.968),
    target_passes=[
        dict(
            views=[dict(type='ClassMix'), dict(type='StrongAugmentation')],
            losses=[dict(type='DEPLLoss', loss_name='loss_ce')],
        )
    ],
    momentum=0.99,
)
