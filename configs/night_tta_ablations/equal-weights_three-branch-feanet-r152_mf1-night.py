_base_ = '../night_tta/night-tta_three-branch-feanet-r152_mf1-night.py'

custom_hooks = [dict(_base_.custom_hooks[0], dynamic_weights=False)]
