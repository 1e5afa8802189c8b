# RPCC's test sets, at their own sizes. --tta gives FIFO's three scales.
_base_ = './street-test.py'

import os

_root = os.getenv('RPCC_DATA', 'data')
_driving = dict(type='FoggyDrivingDataset', data_root=os.path.join(_root, 'Foggy_Driving'))
_zurich = dict(type='FoggyZurichDataset', data_root=os.path.join(_root, 'Foggy_Zurich'))
_acdc = dict(type='ACDCDataset', data_root=os.path.join(_root, 'acdc'), split='val')

test_dataloader = dict(
    dataset=dict(
        type='MultiSetDataset',
        sets=dict(
            foggy_driving=dict(_driving, split='all'),
            foggy_driving_dense=dict(_driving, split='dense'),
            foggy_zurich=dict(_zurich, split='testv2'),
            acdc_fog=dict(_acdc, conditions='fog'),
            acdc_rain=dict(_acdc, conditions='rain'),
            acdc_snow=dict(_acdc, conditions='snow'),
        ),
    )
)
