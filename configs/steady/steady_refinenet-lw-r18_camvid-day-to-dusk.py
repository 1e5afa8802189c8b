_base_ = [
    '../_base_/models/refinenet-lw_r18.py',
    '../_base_/methods/steady.py',
    '../_base_/datasets/camvid-day-to-dusk.py',
    '../_base_/schedules/adapt_250.py',
    '../_base_/default_runtime.py',
]
model = dict(_base_.pop('steady'), _delete_=True, segmentor=_base_.model)
load_from = 'work_dirs/source-only_refinenet-lw-r18_camvid-day/iter_800.pth'
