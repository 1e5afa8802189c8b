# The wrapper without its segmentor. Configs pop it, so that no key is left that an override could
# change to no effect.
rpcc = dict(
    type='EMATeacherUDA',
    pseudo_labeler=dict(type='DEPL'),
    target_passes=[dict(losses=[dict(type='DEPLLoss'), dict(type='RCCLoss', loss_weight=0.05)])],
    momentum=0.99,  # The paper's 0.999 is for 60,000 steps.
)
