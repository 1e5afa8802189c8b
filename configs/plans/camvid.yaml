title: CamVid, from day to real dusk and to rendered fog
source: source-only_refinenet-lw-r18_camvid-day
shifts: [dusk, fog]
seeds: [0, 1, 2]
methods:
  source model:
    config: continued_refinenet-lw-r18_camvid-day-to-{shift}
    train: false
  source only, as long: continued_refinenet-lw-r18_camvid-day-to-{shift}
  BatchNorm re-estimated: bn-stats_refinenet-lw-r18_camvid-day-to-{shift}
  RPCC: rpcc_refinenet-lw-r18_camvid-day-to-{shift}
  FDA: fda_refinenet-lw-r18_camvid-day-to-{shift}
  DAEN: daen_refinenet-lw-r18_camvid-day-to-{shift}
  DACS: dacs_refinenet-lw-r18_camvid-day-to-{shift}
  DAFormer: daformer_refinenet-lw-r18_camvid-day-to-{shift}
  HRDA: hrda_refinenet-lw-r18_camvid-day-to-{shift}
  MIC: mic_refinenet-lw-r18_camvid-day-to-{shift}
  DAFormer, DEPL and RCC: daformer-rpcc_refinenet-lw-r18_camvid-day-to-{shift}
  HRDA, DEPL and RCC: hrda-rpcc_refinenet-lw-r18_camvid-day-to-{shift}
  Steady: steady_refinenet-lw-r18_camvid-day-to-{shift}
  oracle: oracle_refinenet-lw-r18_camvid-day-to-{shift}
