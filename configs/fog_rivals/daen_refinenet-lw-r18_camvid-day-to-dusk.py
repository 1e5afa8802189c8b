_base_ = '../rpcc/rpcc_refinenet-lw-r18_camvid-day-to-dusk.py'

model = dict(
    source_passes=[dict(), dict(features=[dict(type='RankMatching')])],
    pseudo_labeler=dict(beta=1.0),
    target_passes=[dict(losses=[dict(type='DEPLLoss')])],
)
