# RPCC's schedule and source batches, without the target.
_base_ = [
    '../_base_/models/refinenet-lw_r18.py',
    '../_base_/datasets/camvid-day-to-fog.py',
    '../_base_/schedules/adapt_250.py',
    '../_base_/default_runtime.py',
]
model = dict(backbone=dict(init_cfg=None))
target_dataloader = None
load_from = 'work_dirs/source-only_refinenet-lw-r18_camvid-day/iter_800.pth'
