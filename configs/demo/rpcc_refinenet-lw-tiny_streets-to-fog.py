_base_ = [
    '../_base_/models/refinenet-lw_tiny.py',
    '../_base_/datasets/streets-to-fog.py',
    '../_base_/schedules/adapt_demo.py',
    '../_base_/default_runtime.py',
]
model = dict(
    _delete_=True,
    type='EMATeacherUDA',
    segmentor=_base_.model,
    pseudo_labeler=dict(type='DEPL'),
    target_passes=[dict(losses=[dict(type='DEPLLoss'), dict(type='RCCLoss', loss_weight=0.05)])],
    momentum=0.99,
    batch_norm='frozen',  # So that the gain is RPCC's own, and owes nothing to new statistics.
)
load_from = 'work_dirs/demo-fog/source/iter_400.pth'
