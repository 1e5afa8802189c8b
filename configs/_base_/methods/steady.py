# Our own recipe, and not a paper's. The wrapper without its segmentor, as in rpcc.py.
steady = dict(
    type='EMATeacherUDA',
    source_views=[dict(type='MeasuredRestyle')],
    source_passes=[
        dict(
            views=[dict(type='BalanceClasses')],
            losses=[dict(type='DEPLLoss', loss_name='loss_ce')],
        )
    ],
    pseudo_labeler=dict(type='ConfidenceLabeler', threshold=0.0),
    target_passes=[
        dict(
            views=[
                dict(type='ClassMix'),
                dict(type='StrongAugmentation'),
                dict(type='BalanceClasses'),
            ],
            losses=[dict(type='DEPLLoss', loss_name='loss_ce')],
        )
    ],
    momentum=0.99,
)
