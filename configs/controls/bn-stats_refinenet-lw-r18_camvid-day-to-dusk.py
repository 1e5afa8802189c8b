# Nothing is trained: give tools/test.py the source checkpoint.
_base_ = [
    '../_base_/models/refinenet-lw_r18.py',
    '../_base_/datasets/camvid-day-to-dusk.py',
    '../_base_/default_runtime.py',
]
custom_hooks = [dict(type='ReestimateBatchNormHook')]
train_dataloader = None
val_cfg = dict(type='ValLoop')
test_cfg = dict(type='ChannelsLastTestLoop')
