"""The test loop, in the memory order that training validates in."""

from typing import Any

from mmengine.runner import TestLoop
from mmseg.registry import LOOPS

from .fast_layers import use_fast_layers
from .layout import use_channels_last
from .memory import keep_freed_memory


@LOOPS.register_module()
class ChannelsLastTestLoop(TestLoop):
    """mmengine's test loop on NHWC activations and our fast layers, still in float32."""

    def __init__(self, *args: Any, fast_layers: bool = True, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fast_layers = fast_layers and not self.runner.cfg.get('compile')

    def run(self) -> dict:
        use_channels_last(self.runner.model)
        if self.fast_layers:
            use_fast_layers(self.runner.model)
            keep_freed_memory()
        return super().run()
