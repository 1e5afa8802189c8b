_base_ = [
    '../_base_/models/hrda_mit-b5.py',
    '../_base_/methods/daformer.py',
    '../_base_/datasets/gta5-to-cityscapes-1024x1024.py',
    '../_base_/schedules/daformer_40k.py',
    '../_base_/street_runtime.py',
]
model = dict(_base_.pop('daformer'), _delete_=True, segmentor=_base_.model)
train_dataloader = dict(
    dataset=dict(
        _delete_=True,
        type='RareClassDataset',
        crop_ratio=2.0,
        dataset=_base_.train_dataloader.dataset,
    )
)
# Of the whole frame, before the crop.
_margins = dict(type='IgnoreMargins', top=30, bottom=240, left=30, right=30)
_base_.target_dataloader.dataset.pipeline.insert(3, _margins)
