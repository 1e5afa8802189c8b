_base_ = '../rpcc/rpcc_refinenet-lw-r18_camvid-day-to-fog.py'

model = dict(
    source_passes=[dict(views=[dict(type='FourierRestyle', beta=0.01)])],
    pseudo_labeler=None,
    target_passes=[],
)
