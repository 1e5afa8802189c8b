from .three_branch import ThreeBranchSegmentor

__all__ = ['ThreeBranchSegmentor']
