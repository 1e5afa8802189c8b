_base_ = './refinenet-lw_r18.py'

# load_from supplies every weight.
_base_.model.backbone.init_cfg = None

model = dict(
    _delete_=True,
    type='EMATeacherUDA',
    segmentor=_base_.model,
    pseudo_labeler=dict(type='DEPL'),
    target_passes=[dict(losses=[dict(type='DEPLLoss'), dict(type='RCCLoss', loss_weight=0.05)])],
    momentum=0.99,  # The paper's 0.999 is for 60,000 steps.
)
