_base_ = [
    '../_base_/models/refinenet-lw_r101-bgr.py',
    '../_base_/datasets/synthia-to-cityscapes.py',
    '../_base_/schedules/rpcc_60k.py',
    '../_base_/street_runtime.py',
]
train_dataloader = dict(batch_size=8)
target_dataloader = None
