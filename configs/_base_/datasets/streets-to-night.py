# Synthetic colour-thermal scenes, which `mmseg-rpcc demo night` writes.
_scenes = dict(type='ThermalScenesDataset', data_root='work_dirs/demo-night/data')
_load = [dict(type='LoadColourThermal'), dict(type='LoadAnnotations')]

train_pipeline = [
    *_load,
    dict(type='RandomCrop', crop_size=(80, 80)),
    dict(type='RandomFlip', prob=0.5),
    dict(type='PackSegInputs'),
]
test_pipeline = [*_load, dict(type='PackSegInputs')]
train_dataloader = dict(
    batch_size=4,
    sampler=dict(type='InfiniteSampler', shuffle=True),
    dataset=dict(_scenes, split='day', pipeline=train_pipeline),
)
test_dataloader = dict(
    batch_size=8,
    num_workers=0,
    sampler=dict(type='DefaultSampler', shuffle=True),
    dataset=dict(_scenes, split='night', pipeline=test_pipeline),
)
test_evaluator = dict(type='ClassIoUMetric')
