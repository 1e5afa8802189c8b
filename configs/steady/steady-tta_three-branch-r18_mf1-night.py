_base_ = '../source_only/source-only_three-branch-r18_mf1-day.py'

custom_hooks = [dict(type='SteadyTTAHook')]
