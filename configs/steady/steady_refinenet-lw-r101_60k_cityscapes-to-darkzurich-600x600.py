_base_ = [
    '../_base_/models/refinenet-lw_r101-bgr.py',
    '../_base_/methods/steady.py',
    '../_base_/datasets/cityscapes-to-darkzurich.py',
    '../_base_/schedules/rpcc_60k.py',
    '../_base_/street_runtime.py',
]
_base_.model.backbone.init_cfg = None
model = dict(_base_.pop('steady'), _delete_=True, segmentor=_base_.model, momentum=0.999)
load_from = 'work_dirs/source-only_refinenet-lw-r101_60k_cityscapes-600x600/iter_60000.pth'
