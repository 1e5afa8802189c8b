_base_ = './daformer_mit-b5.py'

model = dict(
    type='HRDA',
    detail_size=(512, 512),
    data_preprocessor=dict(size=(1024, 1024)),
    test_cfg=dict(mode='slide', crop_size=(1024, 1024), stride=(512, 512)),
)
