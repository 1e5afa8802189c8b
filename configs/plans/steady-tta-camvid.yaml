title: SteadyTTA on a colour model, frame by frame
source: source-only_refinenet-lw-r18_camvid-day
seeds: [0, 1, 2]
methods:
  no shift, no adaptation: source-only_refinenet-lw-r18_camvid-day
  no shift, SteadyTTA:
    config: source-only_refinenet-lw-r18_camvid-day
    train: false
    options: &hook {custom_hooks: [{type: SteadyTTAHook}]}
  dusk, SteadyTTA: {config: continued_refinenet-lw-r18_camvid-day-to-dusk, options: *hook}
  fog, SteadyTTA: {config: continued_refinenet-lw-r18_camvid-day-to-fog, options: *hook}
