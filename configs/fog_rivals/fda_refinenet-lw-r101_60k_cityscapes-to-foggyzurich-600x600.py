_base_ = '../rpcc/rpcc_refinenet-lw-r101_60k_cityscapes-to-foggyzurich-600x600.py'

model = dict(
    source_passes=[dict(views=[dict(type='FourierRestyle', beta=0.01)])],
    pseudo_labeler=None,
    target_passes=[],
)
