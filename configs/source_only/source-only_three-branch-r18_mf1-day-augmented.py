# A stronger source model. The last 30 of the 110 day frames are held out, to score it by day.
_base_ = './source-only_three-branch-r18_mf1-day.py'

train_pipeline = _base_.train_pipeline
train_pipeline.insert(-1, dict(type='RandomExposure'))
train_dataloader = dict(dataset=dict(split='day', indices=80, pipeline=train_pipeline))
