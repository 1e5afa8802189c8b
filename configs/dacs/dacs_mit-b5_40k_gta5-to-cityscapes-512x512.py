_base_ = [
    '../_base_/models/daformer_mit-b5.py',
    '../_base_/methods/dacs.py',
    '../_base_/datasets/gta5-to-cityscapes-512x512.py',
    '../_base_/schedules/daformer_40k.py',
    '../_base_/street_runtime.py',
]
# The teacher starts from ImageNet, and is sure of nothing at first.
model = dict(_base_.pop('dacs'), _delete_=True, segmentor=_base_.model, patience=4000)
