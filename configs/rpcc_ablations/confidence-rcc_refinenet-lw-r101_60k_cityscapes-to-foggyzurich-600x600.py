_base_ = '../rpcc/rpcc_refinenet-lw-r101_60k_cityscapes-to-foggyzurich-600x600.py'

model = dict(pseudo_labeler=dict(_delete_=True, type='ConfidenceLabeler', threshold=0.9))
