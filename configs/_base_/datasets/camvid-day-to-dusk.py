_base_ = './camvid-day.py'

train_dataloader = dict(batch_size=2)
target_dataloader = dict(
    _base_.train_dataloader,
    batch_size=2,
    dataset=dict(_base_.train_dataloader.dataset, sequences=['0001TP']),
)
val_dataloader = dict(dataset=dict(sequences=['0001TP'], indices=None))
test_dataloader = val_dataloader
