# One stream, in order and frame by frame. The augmented source model never saw these day frames.
_base_ = './steady-tta_three-branch-r18_mf1-night.py'

_frames = _base_.test_dataloader.dataset
_day = dict(type=_frames.type, data_root=_frames.data_root, split='day', indices=-30)
_night = dict(type=_frames.type, data_root=_frames.data_root, split='test_night')

test_dataloader = dict(
    batch_size=1,
    sampler=dict(shuffle=False),
    dataset=dict(
        _delete_=True,
        type='MultiSetDataset',
        sets=dict(day=_day, night=_night, day_again=_day),
        pipeline=_frames.pipeline,
    ),
)
