# RPCC's schedule and source batches, without the target.
_base_ = './source-only_refinenet-lw-tiny_streets.py'

model = dict(backbone=dict(norm_eval=True))
optim_wrapper = dict(optimizer=dict(lr=5e-4), clip_grad=dict(max_norm=5.0))
train_cfg = dict(max_iters=500)
load_from = 'work_dirs/demo-fog/source/iter_400.pth'
