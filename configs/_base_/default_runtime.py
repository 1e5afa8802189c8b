custom_imports = dict(imports=['mmseg_rpcc'])
default_scope = 'mmseg'
env_cfg = dict(
    cudnn_benchmark=True,
    mp_cfg=dict(mp_start_method='fork', opencv_num_threads=0),
    dist_cfg=dict(backend='nccl'),
)
default_hooks = dict(
    logger=dict(type='LoggerHook', interval=50, log_metric_by_epoch=False),
    checkpoint=dict(type='CheckpointHook', by_epoch=False, interval=200, max_keep_ckpts=2),
    match_checkpoint=dict(type='MatchCheckpointHook'),
    visualization=dict(type='SegVisualizationHook'),
    pictures=dict(type='SelfTrainingPicturesHook', interval=1000),
    branch_pictures=dict(type='BranchPicturesHook'),
)
visualizer = dict(
    type='SegLocalVisualizer', vis_backends=[dict(type='LocalVisBackend')], name='visualizer'
)
log_processor = dict(by_epoch=False)
log_level = 'INFO'
randomness = dict(seed=0)
load_from = None
resume = False
tta_model = dict(type='SegTTAModel')
