_base_ = [
    '../_base_/models/three-branch_feanet-r152.py',
    '../_base_/datasets/mf1.py',
    '../_base_/schedules/feanet_100e.py',
    '../_base_/default_runtime.py',
]
