# Synthetic scenes, which `mmseg-rpcc demo` writes.
_scenes = dict(type='StreetScenesDataset', data_root='work_dirs/demo-fog/data')
_fog = dict(after_load=[dict(type='RenderFog', density=(0.2, 1.6))])

train_pipeline = [
    dict(type='LoadImageFromFile'),
    dict(type='LoadAnnotations'),
    dict(type='RandomCrop', crop_size=(80, 80)),
    dict(type='RandomFlip', prob=0.5),
    dict(type='PackSegInputs'),
]
test_pipeline = [
    dict(type='LoadImageFromFile'),
    dict(type='LoadAnnotations'),
    dict(type='PackSegInputs'),
]
train_dataloader = dict(
    batch_size=4,
    sampler=dict(type='InfiniteSampler', shuffle=True),
    dataset=dict(_scenes, split='source', pipeline=train_pipeline),
)
target_dataloader = dict(
    train_dataloader, dataset=dict(_scenes, split='target', pipeline=train_pipeline, **_fog)
)
test_dataloader = dict(
    batch_size=8,
    num_workers=0,
    sampler=dict(type='DefaultSampler', shuffle=False),
    dataset=dict(_scenes, split='test', pipeline=test_pipeline, **_fog),
)
test_evaluator = dict(type='ClassIoUMetric')
