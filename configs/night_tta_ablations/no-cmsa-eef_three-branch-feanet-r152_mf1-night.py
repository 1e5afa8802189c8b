_base_ = '../night_tta/night-tta_three-branch-feanet-r152_mf1-night.py'

model = dict(fusion=None)
