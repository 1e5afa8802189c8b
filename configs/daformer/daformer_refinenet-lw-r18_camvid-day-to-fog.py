_base_ = '../dacs/dacs_refinenet-lw-r18_camvid-day-to-fog.py'

# The objects are sign, car, pedestrian and bicyclist.
model = dict(source_passes=[dict(features=[dict(type='FeatureDistance', classes=[6, 8, 9, 10])])])
train_dataloader = dict(
    dataset=dict(
        _delete_=True,
        type='RareClassDataset',
        crop_ratio=0.5,
        dataset=_base_.train_dataloader.dataset,
    )
)
