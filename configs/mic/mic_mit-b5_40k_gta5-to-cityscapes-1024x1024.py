_base_ = '../hrda/hrda_mit-b5_40k_gta5-to-cityscapes-1024x1024.py'

_mix = _base_.model.target_passes[0]
_masked = dict(_mix, views=[dict(type='StrongAugmentation'), dict(type='BlockMask', block=64)])
model = dict(target_passes=[_mix, _masked])
