# At the size that DAFormer trains on.
_base_ = './fog-benchmarks.py'

test_pipeline, tta_pipeline = _base_.test_pipeline, _base_.tta_pipeline
test_pipeline.insert(1, dict(type='Resize', scale=(1024, 540), keep_ratio=True))
tta_pipeline.insert(1, test_pipeline[1])
test_dataloader = dict(dataset=dict(pipeline=test_pipeline))
