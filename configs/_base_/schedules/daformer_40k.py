optim_wrapper = dict(
    type='OptimWrapper',
    constructor='NoNormDecayConstructor',
    optimizer=dict(type='AdamW', lr=6e-5, weight_decay=0.01),
    paramwise_cfg=dict(custom_keys=dict(head=dict(lr_mult=10))),
)
param_scheduler = [
    dict(type='LinearLR', start_factor=1e-6, end=1500, by_epoch=False),
    dict(type='PolyLR', power=1.0, by_epoch=False),
]
train_cfg = dict(type='StreamTrainLoop', max_iters=40000)
test_cfg = dict(type='ChannelsLastTestLoop')
