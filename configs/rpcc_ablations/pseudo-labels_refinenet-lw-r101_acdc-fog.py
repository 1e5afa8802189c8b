# Table 1. Give tools/test.py the source checkpoint, or that of any run of Table 5.
_base_ = '../rpcc/rpcc_refinenet-lw-r101_60k_cityscapes-to-foggyzurich-600x600.py'

model = dict(scored='teacher')
test_dataloader = dict(
    dataset=dict(
        _base_.test_dataloader.dataset.sets.acdc_fog, _delete_=True, pipeline=_base_.test_pipeline
    )
)
test_evaluator = dict(
    _delete_=True,
    type='PseudoLabelMetric',
    labelers=dict(
        confidence=dict(type='ConfidenceLabeler', threshold=0.9), energy=_base_.model.pseudo_labeler
    ),
)
