_base_ = '../daformer/daformer_refinenet-lw-r18_camvid-day-to-fog.py'

model = dict(segmentor=dict(type='HRDA', detail_size=(96, 96), attention_channels=64))
