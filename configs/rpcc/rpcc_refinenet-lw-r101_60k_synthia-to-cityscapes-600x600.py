_base_ = [
    '../_base_/models/rpcc_refinenet-lw_r101-bgr.py',
    '../_base_/datasets/synthia-to-cityscapes.py',
    '../_base_/schedules/rpcc_60k.py',
    '../_base_/street_runtime.py',
]
load_from = 'work_dirs/source-only_refinenet-lw-r101_60k_synthia-600x600/iter_60000.pth'
