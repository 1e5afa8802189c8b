_base_ = './dacs.py'

daformer = dict(
    _base_.pop('dacs'),
    momentum=0.999,
    source_passes=[dict(features=[dict(type='FeatureDistance')])],
    # The teacher starts from ImageNet, and is sure of nothing at first.
    patience=4000,
)
