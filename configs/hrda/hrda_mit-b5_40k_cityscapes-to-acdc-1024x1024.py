_base_ = [
    '../_base_/models/hrda_mit-b5.py',
    '../_base_/methods/dacs.py',
    '../_base_/datasets/cityscapes-to-acdc-1024x1024.py',
    '../_base_/schedules/daformer_40k.py',
    '../_base_/street_runtime.py',
]
# The teacher starts from ImageNet, and is sure of nothing at first.
model = dict(
    _base_.pop('dacs'),
    _delete_=True,
    segmentor=_base_.model,
    patience=4000,
    momentum=0.999,
    source_passes=[dict(features=[dict(type='FeatureDistance')])],
)
train_dataloader = dict(
    dataset=dict(
        _delete_=True,
        type='RareClassDataset',
        crop_ratio=2.0,
        dataset=_base_.train_dataloader.dataset,
    )
)
