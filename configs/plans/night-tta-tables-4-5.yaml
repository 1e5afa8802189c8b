title: Night-TTA's ablations
source: source-only_three-branch-feanet-r152_mf1-day
methods:
  source model: source-only_three-branch-feanet-r152_mf1-day
  cmsa-image: cmsa-image_three-branch-feanet-r152_mf1-night
  cmsa-mean: cmsa-mean_three-branch-feanet-r152_mf1-night
  colour: colour_three-branch-feanet-r152_mf1-night
  dual-eef: dual-eef_three-branch-feanet-r152_mf1-night
  dual-image: dual-image_three-branch-feanet-r152_mf1-night
  dual-mean: dual-mean_three-branch-feanet-r152_mf1-night
  equal-weights: equal-weights_three-branch-feanet-r152_mf1-night
  loss-branch-ensemble: loss-branch-ensemble_three-branch-feanet-r152_mf1-night
  loss-branch-kl: loss-branch-kl_three-branch-feanet-r152_mf1-night
  loss-branch: loss-branch_three-branch-feanet-r152_mf1-night
  loss-ensemble-kl: loss-ensemble-kl_three-branch-feanet-r152_mf1-night
  loss-ensemble: loss-ensemble_three-branch-feanet-r152_mf1-night
  loss-kl: loss-kl_three-branch-feanet-r152_mf1-night
  no-cmsa-eef:
    config: no-cmsa-eef_three-branch-feanet-r152_mf1-night
    source: source-only_three-branch-feanet-r152-no-cmsa_mf1-day
  no-cmsa-image:
    config: no-cmsa-image_three-branch-feanet-r152_mf1-night
    source: source-only_three-branch-feanet-r152-no-cmsa_mf1-day
  no-cmsa-mean:
    config: no-cmsa-mean_three-branch-feanet-r152_mf1-night
    source: source-only_three-branch-feanet-r152-no-cmsa_mf1-day
  thermal: thermal_three-branch-feanet-r152_mf1-night
  Night-TTA: night-tta_three-branch-feanet-r152_mf1-night
