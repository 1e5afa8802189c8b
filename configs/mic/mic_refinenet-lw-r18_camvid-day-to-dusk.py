_base_ = '../hrda/hrda_refinenet-lw-r18_camvid-day-to-dusk.py'

# A block is a sixteenth of the crop's side, as at full scale.
_mix = _base_.model.target_passes[0]
_masked = dict(_mix, views=[dict(type='SourceBesideTarget'), dict(type='BlockMask', block=12)])
model = dict(target_passes=[_mix, _masked])
