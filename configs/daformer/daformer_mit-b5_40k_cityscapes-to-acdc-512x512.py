_base_ = '../dacs/dacs_mit-b5_40k_cityscapes-to-acdc-512x512.py'

model = dict(momentum=0.999, source_passes=[dict(features=[dict(type='FeatureDistance')])])
train_dataloader = dict(
    dataset=dict(
        _delete_=True,
        type='RareClassDataset',
        crop_ratio=0.5,
        dataset=_base_.train_dataloader.dataset,
    )
)
# Rows of the crop.
_base_.target_dataloader.dataset.pipeline.insert(4, dict(type='IgnoreMargins', top=15, bottom=120))
