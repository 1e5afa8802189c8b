title: Night-TTA and its baselines
source: source-only_three-branch-feanet-r152_{shift}-day
shifts: [mf1, mf2, kp]
methods:
  source model: source-only_three-branch-feanet-r152_{shift}-day
  batch statistics:
    config: night-tta_three-branch-feanet-r152_{shift}-night
    options: {custom_hooks.0.type: BatchStatisticsHook}
  Tent:
    config: night-tta_three-branch-feanet-r152_{shift}-night
    options: {custom_hooks.0.type: TentHook}
  CoTTA:
    config: night-tta_three-branch-feanet-r152_{shift}-night
    options: {custom_hooks.0.type: CoTTAHook}
  xMUDA:
    config: night-tta_three-branch-feanet-r152_{shift}-night
    options: {custom_hooks.0.type: XMUDAHook}
  xMUDA-PL:
    config: night-tta_three-branch-feanet-r152_{shift}-night
    options: {custom_hooks.0.type: XMUDAPLHook}
  MM-TTA:
    config: night-tta_three-branch-feanet-r152_{shift}-night
    options: {custom_hooks.0.type: MMTTAHook}
  Night-TTA:
    config: night-tta_three-branch-feanet-r152_{shift}-night
    options: {custom_hooks.0.type: NightTTAHook}
