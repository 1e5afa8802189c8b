from .auto_sized import AutoEncoderDecoder
from .hrda import HRDA
from .three_branch import ThreeBranchSegmentor

__all__ = ['HRDA', 'AutoEncoderDecoder', 'ThreeBranchSegmentor']
