title: Steady self-training, where it could do harm
source: source-only_refinenet-lw-r18_camvid-day
seeds: [0, 1, 2]
methods:
  no shift, source only:
    config: continued_refinenet-lw-r18_camvid-day-to-fog
    options: {test_dataloader.dataset.after_load: []}
  no shift, Steady:
    config: steady_refinenet-lw-r18_camvid-day-to-fog
    options: {target_dataloader.dataset.after_load: [], test_dataloader.dataset.after_load: []}
  no shift, no class balance:
    config: steady_refinenet-lw-r18_camvid-day-to-fog
    options:
      target_dataloader.dataset.after_load: []
      test_dataloader.dataset.after_load: []
      model.source_passes.0.views: []
      model.target_passes.0.views.2.power: 0
  no shift, no self-training:
    config: steady_refinenet-lw-r18_camvid-day-to-fog
    options:
      target_dataloader.dataset.after_load: []
      test_dataloader.dataset.after_load: []
      model.target_passes: []
      model.pseudo_labeler: null
  grey, source only:
    config: continued_refinenet-lw-r18_camvid-day-to-fog
    options: {test_dataloader.dataset.after_load: &grey [{type: RGB2Gray}]}
  grey, Steady:
    config: steady_refinenet-lw-r18_camvid-day-to-fog
    options: {target_dataloader.dataset.after_load: *grey, test_dataloader.dataset.after_load: *grey}
  harsh contrast, source only:
    config: continued_refinenet-lw-r18_camvid-day-to-fog
    options: {test_dataloader.dataset.after_load: &harsh [{type: CLAHE}]}
  harsh contrast, Steady:
    config: steady_refinenet-lw-r18_camvid-day-to-fog
    options: {target_dataloader.dataset.after_load: *harsh, test_dataloader.dataset.after_load: *harsh}
  dusk, source only: continued_refinenet-lw-r18_camvid-day-to-dusk
  dusk, Steady on 10 images:
    config: steady_refinenet-lw-r18_camvid-day-to-dusk
    options: {target_dataloader.dataset.indices: 10}
  dusk, second network, source only:
    config: continued_refinenet-lw-r18_camvid-day-to-dusk
    source_options: &second
      model.backbone: resnet34
      model.decode_head: &head
        {_delete_: true, type: SegformerHead, in_channels: auto, channels: 64, num_classes: 11, norm_cfg: {type: BN}}
    options: *second
  dusk, second network, Steady:
    config: steady_refinenet-lw-r18_camvid-day-to-dusk
    source_options: *second
    options: {model.segmentor.backbone: resnet34, model.segmentor.decode_head: *head}
  dusk, 1,000 steps, source only:
    config: continued_refinenet-lw-r18_camvid-day-to-dusk
    options: {train_cfg.max_iters: 1000}
  dusk, 1,000 steps, Steady:
    config: steady_refinenet-lw-r18_camvid-day-to-dusk
    options: {train_cfg.max_iters: 1000, model.momentum: 0.9975}
