_base_ = [
    '../_base_/models/three-branch_tiny.py',
    '../_base_/datasets/streets-to-night.py',
    '../_base_/schedules/source_800.py',
    '../_base_/default_runtime.py',
]
optim_wrapper = dict(optimizer=dict(lr=3e-3), paramwise_cfg=None)
train_cfg = dict(max_iters=300)
val_cfg = None
