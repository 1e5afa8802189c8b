# RPCC's optimiser, for a run that fits a CPU.
_base_ = './source_800.py'

optim_wrapper = dict(
    optimizer=dict(_delete_=True, type='SGD', lr=6e-4, momentum=0.9, weight_decay=1e-5),
    paramwise_cfg=dict(custom_keys=dict(head=dict(lr_mult=10))),
    clip_grad=dict(max_norm=5.0),
)
train_cfg = dict(max_iters=250, val_interval=250)
