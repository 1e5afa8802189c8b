# Writes labelTrainIds/ and submission.zip for ACDC's test server, into --out or beside the log.
_base_ = './rpcc_refinenet-lw-r101_60k_cityscapes-to-acdc-600x600.py'

# The test split has no labels to load.
test_pipeline, tta_pipeline = _base_.test_pipeline, _base_.tta_pipeline
test_pipeline.pop(1)
tta_pipeline[1].transforms.pop(1)
test_dataloader = dict(dataset=dict(split='test', pipeline=test_pipeline))
test_evaluator = dict(type='ACDCSubmission')
