_base_ = [
    '../_base_/models/three-branch_feanet-r152.py',
    '../_base_/datasets/kp.py',
    '../_base_/schedules/feanet_100e.py',
    '../_base_/default_runtime.py',
]
model = dict(decode_head=dict(num_classes=19))
# An epoch is 503 frames.
param_scheduler = [dict(_base_.param_scheduler[0], step_size=101)]
train_cfg = dict(max_iters=10100)
val_cfg = None
