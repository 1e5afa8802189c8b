_base_ = ['./refinenet-lw_r101-bgr.py', '../methods/rpcc.py']

# load_from supplies every weight.
_base_.model.backbone.init_cfg = None

model = dict(_base_.pop('rpcc'), _delete_=True, segmentor=_base_.model, momentum=0.999)
