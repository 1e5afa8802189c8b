title: Steady self-training, less one part at a time
source: source-only_refinenet-lw-r18_camvid-day
shifts: [dusk, fog]
seeds: [0, 1, 2]
methods:
  Steady: steady_refinenet-lw-r18_camvid-day-to-{shift}
  no restyling:
    config: steady_refinenet-lw-r18_camvid-day-to-{shift}
    options: {model.source_views: []}
  no class balance:
    config: steady_refinenet-lw-r18_camvid-day-to-{shift}
    options: {model.source_passes.0.views: [], model.target_passes.0.views.2.power: 0}
  no ClassMix or strong augmentation:
    config: steady_refinenet-lw-r18_camvid-day-to-{shift}
    options: {model.target_passes.0.views: [{type: BalanceClasses}]}
  no self-training:
    config: steady_refinenet-lw-r18_camvid-day-to-{shift}
    options: {model.target_passes: [], model.pseudo_labeler: null}
  the teacher scored:
    config: steady_refinenet-lw-r18_camvid-day-to-{shift}
    options: {model.scored: teacher}
