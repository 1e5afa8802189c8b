# MF-1 at half size, with flips and crops only. Predictions are scored at full size.
_base_ = './mf1.py'

_half_size = dict(type='Resize', scale=(320, 240), keep_ratio=True)

train_pipeline = [
    dict(type='LoadColourThermal'),
    dict(type='LoadAnnotations'),
    _half_size,
    dict(type='RandomCrop', crop_size=(192, 192)),
    dict(type='RandomFlip', prob=0.5),
    dict(type='PackSegInputs'),
]
test_pipeline = [
    dict(type='LoadColourThermal'),
    _half_size,
    dict(type='LoadAnnotations'),
    dict(type='PackSegInputs'),
]
tta_pipeline = _base_.tta_pipeline
tta_pipeline.insert(1, _half_size)
train_dataloader = dict(batch_size=4, num_workers=1, dataset=dict(pipeline=train_pipeline))
val_dataloader = dict(num_workers=1, dataset=dict(pipeline=test_pipeline))
test_dataloader = val_dataloader
