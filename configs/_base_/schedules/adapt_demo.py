optim_wrapper = dict(
    type='OptimWrapper', optimizer=dict(type='AdamW', lr=5e-4), clip_grad=dict(max_norm=5.0)
)
param_scheduler = [dict(type='PolyLR', power=0.9, by_epoch=False)]
train_cfg = dict(type='StreamTrainLoop', max_iters=500)
test_cfg = dict(type='ChannelsLastTestLoop')
