# MF-2: every day frame of MFNet trains, and every night frame is tested. None is left to validate.
_base_ = './mf1.py'

train_dataloader = dict(dataset=dict(split='day'))
test_dataloader = dict(dataset=dict(split='night'))
val_dataloader = val_evaluator = None
