# One drive, fogged: its first 100 frames are the target, and its last 61 are scored.
_base_ = './camvid-day.py'

_fog = dict(after_load=[dict(type='RenderFog')])

train_dataloader = dict(batch_size=2)
target_dataloader = dict(
    _base_.train_dataloader,
    batch_size=2,
    dataset=dict(
        _base_.train_dataloader.dataset, split='test', sequences=['Seq05VD'], indices=100, **_fog
    ),
)
val_dataloader = dict(dataset=_fog)
test_dataloader = val_dataloader
