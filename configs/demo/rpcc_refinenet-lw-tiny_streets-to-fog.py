_base_ = [
    '../_base_/models/refinenet-lw_tiny.py',
    '../_base_/methods/rpcc.py',
    '../_base_/datasets/streets-to-fog.py',
    '../_base_/schedules/adapt_demo.py',
    '../_base_/default_runtime.py',
]
model = dict(
    _base_.pop('rpcc'),
    _delete_=True,
    segmentor=_base_.model,
    batch_norm='frozen',  # So that the gain is RPCC's own, and owes nothing to new statistics.
)
load_from = 'work_dirs/demo-fog/source/iter_400.pth'
