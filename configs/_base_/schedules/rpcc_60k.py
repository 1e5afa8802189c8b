# Nothing is validated on the way: the last checkpoint is the one that is scored.
_base_ = './adapt_250.py'

train_cfg = dict(max_iters=60000)
val_cfg = None
