"""The test loop, in the memory order that training validates in."""

from mmengine.runner import TestLoop
from mmseg.registry import LOOPS

from .layout import use_channels_last


@LOOPS.register_module()
class ChannelsLastTestLoop(TestLoop):
    """mmengine's test loop on NHWC activations, which RefineNet's pooling needs to be fast."""

    def run(self) -> dict:
        use_channels_last(self.runner.model)
        return super().run()
