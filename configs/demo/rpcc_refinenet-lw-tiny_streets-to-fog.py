_base_ = './continued_refinenet-lw-tiny_streets-to-fog.py'
