"""The test loop, in the memory order that training validates in."""

import torch
from mmengine.runner import TestLoop
from mmseg.registry import LOOPS


@LOOPS.register_module()
class ChannelsLastTestLoop(TestLoop):
    """mmengine's test loop on NHWC activations, which RefineNet's pooling needs to be fast."""

    def run(self) -> dict:
        self.runner.model.to(memory_format=torch.channels_last)
        return super().run()
