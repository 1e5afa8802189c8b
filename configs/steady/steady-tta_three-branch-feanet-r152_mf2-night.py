_base_ = '../source_only/source-only_three-branch-feanet-r152_mf2-day.py'

custom_hooks = [dict(type='SteadyTTAHook')]
