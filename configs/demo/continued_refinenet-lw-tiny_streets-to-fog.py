# RPCC's schedule and source batches, without the target.
_base_ = [
    '../_base_/models/refinenet-lw_tiny.py',
    '../_base_/datasets/streets-to-fog.py',
    '../_base_/schedules/adapt_demo.py',
    '../_base_/default_runtime.py',
]
model = dict(backbone=dict(norm_eval=True))
target_dataloader = None
load_from = 'work_dirs/demo-fog/source/iter_400.pth'
