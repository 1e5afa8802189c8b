_base_ = [
    '../_base_/models/three-branch_r18.py',
    '../_base_/datasets/mf1-320x240.py',
    '../_base_/schedules/source_800.py',
    '../_base_/default_runtime.py',
]
