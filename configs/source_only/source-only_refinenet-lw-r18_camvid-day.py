_base_ = [
    '../_base_/models/refinenet-lw_r18.py',
    '../_base_/datasets/camvid-day.py',
    '../_base_/schedules/source_800.py',
    '../_base_/default_runtime.py',
]
