_base_ = './source-only_three-branch-feanet-r152_mf1-day.py'

model = dict(fusion=None)
