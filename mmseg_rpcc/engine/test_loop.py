"""The test loop, in the memory order that training validates in."""

from mmengine.runner import TestLoop
from mmseg.registry import LOOPS

from .fast_layers import use_fast_layers
from .layout import use_channels_last


@LOOPS.register_module()
class ChannelsLastTestLoop(TestLoop):
    """mmengine's test loop on NHWC activations and our fast layers, still in float32."""

    def run(self) -> dict:
        use_channels_last(self.runner.model)
        use_fast_layers(self.runner.model)
        return super().run()
