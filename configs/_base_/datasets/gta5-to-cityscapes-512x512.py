_base_ = './gta5-to-cityscapes.py'

_load, _end = _base_.train_pipeline[:2], _base_.train_pipeline[-2:]
_crop = dict(type='RandomCrop', crop_size=(512, 512))
_source = [dict(type='Resize', scale=(1280, 720)), dict(_crop, cat_max_ratio=0.75)]
_target = [dict(type='Resize', scale=(1024, 512)), _crop]

train_pipeline = [*_load, *_source, *_end]
test_pipeline = _base_.test_pipeline
test_pipeline.insert(1, dict(type='Resize', scale=(1024, 540), keep_ratio=True))
tta_pipeline = _base_.tta_pipeline
tta_pipeline.insert(1, test_pipeline[1])

train_dataloader = dict(batch_size=2, dataset=dict(pipeline=train_pipeline))
target_dataloader = dict(batch_size=2, dataset=dict(pipeline=[*_load, *_target, *_end]))
test_dataloader = dict(dataset=dict(pipeline=test_pipeline))
