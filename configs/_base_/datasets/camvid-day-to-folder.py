# The target is any folder of images. It has no labels, so the scores are on clear CamVid.
_base_ = './camvid-day.py'

import os

train_dataloader = dict(batch_size=2)
target_dataloader = dict(
    _base_.train_dataloader,
    batch_size=2,
    dataset=dict(
        type='ImageFolderDataset',
        data_root=os.path.join(os.getenv('RPCC_DATA', 'data'), 'real_fog'),
        pipeline=_base_.train_pipeline,
    ),
)
