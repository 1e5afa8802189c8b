_base_ = ['./street-train-600x600.py', './street-test.py']

import os

_root = os.getenv('RPCC_DATA', 'data')
_source = dict(type='GTA5Dataset', data_root=os.path.join(_root, 'gta'))
_target = dict(type='RawCityscapesDataset', data_root=os.path.join(_root, 'cityscapes'))

train_dataloader = dict(dataset=_source)
target_dataloader = dict(dataset=_target)
test_dataloader = dict(dataset=dict(_target, split='val'))
