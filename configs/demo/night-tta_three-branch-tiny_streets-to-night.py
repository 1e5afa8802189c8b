_base_ = './source-only_three-branch-tiny_streets.py'

# The paper's 1e-5 would barely move the model in these 30 steps.
custom_hooks = [dict(type='NightTTAHook', lr=1e-3)]
