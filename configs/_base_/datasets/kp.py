# KP: 503 day frames train, and 447 night frames are tested. None is left to validate.
_base_ = './mf2.py'

import os

_kp = dict(type='KPDataset', data_root=os.path.join(os.getenv('RPCC_DATA', 'data'), 'KPdataset'))

train_pipeline = _base_.train_pipeline
train_pipeline[4].update(scale=(640, 512))
train_dataloader = dict(dataset=dict(_kp, pipeline=train_pipeline))
test_dataloader = dict(dataset=_kp)
test_evaluator = dict(subset=['car', 'person', 'bicycle'])
