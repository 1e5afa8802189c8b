title: RPCC's BatchNorm policies on CamVid
source: source-only_refinenet-lw-r18_camvid-day
shifts: [dusk, fog]
seeds: [0, 1, 2]
methods:
  source only, as long: continued_refinenet-lw-r18_camvid-day-to-{shift}
  RPCC:
    config: rpcc_refinenet-lw-r18_camvid-day-to-{shift}
    sweep: {model.batch_norm: [both, frozen, student]}
