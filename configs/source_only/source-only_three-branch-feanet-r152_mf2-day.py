_base_ = [
    '../_base_/models/three-branch_feanet-r152.py',
    '../_base_/datasets/mf2.py',
    '../_base_/schedules/feanet_100e.py',
    '../_base_/default_runtime.py',
]
# An epoch is 820 frames.
param_scheduler = [dict(_base_.param_scheduler[0], step_size=164)]
train_cfg = dict(max_iters=16400)
val_cfg = None
