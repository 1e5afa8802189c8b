# FEANet's 100 epochs, for MF-1's 410 frames at batch 5.
optim_wrapper = dict(
    type='OptimWrapper', optimizer=dict(type='SGD', lr=0.03, momentum=0.9, weight_decay=5e-4)
)
param_scheduler = [dict(type='StepLR', step_size=82, gamma=0.95, by_epoch=False)]
train_cfg = dict(type='StreamTrainLoop', max_iters=8200, val_interval=820)
val_cfg = dict(type='ValLoop')
test_cfg = dict(type='ChannelsLastTestLoop')
