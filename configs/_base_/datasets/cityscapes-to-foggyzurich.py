_base_ = ['./street-train-600x600.py', './fog-benchmarks.py']

import os

_root = os.getenv('RPCC_DATA', 'data')
_source = dict(type='RawCityscapesDataset', data_root=os.path.join(_root, 'cityscapes'))
_target = dict(type='FoggyZurichDataset', data_root=os.path.join(_root, 'Foggy_Zurich'))

train_dataloader = dict(dataset=_source)
target_dataloader = dict(dataset=_target)
