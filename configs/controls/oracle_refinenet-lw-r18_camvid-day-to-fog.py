# A ceiling, not a method: it trains on the target's labels.
_base_ = [
    '../_base_/models/refinenet-lw_r18.py',
    '../_base_/datasets/camvid-day-to-fog.py',
    '../_base_/schedules/adapt_250.py',
    '../_base_/default_runtime.py',
]
model = dict(backbone=dict(init_cfg=None))
# Repeated until it fills half of a batch, as in RPCC.
_target = dict(type='RepeatDataset', times=3, dataset=_base_.target_dataloader.dataset)
train_dataloader = dict(
    batch_size=4,
    dataset=dict(
        _delete_=True, type='ConcatDataset', datasets=[_base_.train_dataloader.dataset, _target]
    ),
)
target_dataloader = None
load_from = 'work_dirs/source-only_refinenet-lw-r18_camvid-day/iter_800.pth'
