_base_ = '../rpcc/rpcc_refinenet-lw-r101_60k_cityscapes-to-foggyzurich-600x600.py'

model = dict(
    source_passes=[dict(), dict(features=[dict(type='RankMatching')])],
    pseudo_labeler=dict(beta=1.0),
    target_passes=[dict(losses=[dict(type='DEPLLoss')])],
)
