# MF-1 at full size, with FEANet's augmentation: train and validate by day, test at night.
_base_ = []  # Without this line, mmengine takes the import below for its other config syntax.

import os

_mfnet = dict(
    type='MFNetDataset', data_root=os.path.join(os.getenv('RPCC_DATA', 'data'), 'ir_seg_dataset')
)

train_pipeline = [
    dict(type='LoadColourThermal'),
    dict(type='LoadAnnotations'),
    dict(type='RandomFlip', prob=0.5),
    dict(type='RandomTrim', share=0.1),
    dict(type='Resize', scale=(640, 480)),
    dict(type='PackSegInputs'),
]
test_pipeline = [
    dict(type='LoadColourThermal'),
    dict(type='LoadAnnotations'),
    dict(type='PackSegInputs'),
]
tta_pipeline = [
    dict(type='LoadColourThermal'),
    dict(
        type='TestTimeAug',
        transforms=[
            [dict(type='RandomFlip', prob=prob) for prob in (1.0, 0.0)],
            [dict(type='LoadAnnotations')],
            [dict(type='PackSegInputs')],
        ],
    ),
]

train_dataloader = dict(
    batch_size=5,
    num_workers=4,
    sampler=dict(type='InfiniteSampler', shuffle=True),
    dataset=dict(_mfnet, split='train_day', pipeline=train_pipeline),
)
val_dataloader = dict(
    batch_size=8,
    num_workers=4,
    # The order matters to adaptation. randomness.seed fixes it.
    sampler=dict(type='DefaultSampler', shuffle=True),
    dataset=dict(_mfnet, split='val_day', pipeline=test_pipeline),
)
test_dataloader = dict(
    val_dataloader, dataset=dict(_mfnet, split='test_night', pipeline=test_pipeline)
)
val_evaluator = dict(type='ClassIoUMetric', subset=['car', 'person', 'bike'])
test_evaluator = val_evaluator
