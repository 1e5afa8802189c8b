_base_ = './default_runtime.py'

default_hooks = dict(checkpoint=dict(interval=2000))
tta_model = dict(type='LogitAverageTTAModel')
