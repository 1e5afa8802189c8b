"""Finds the model inside mmengine's wrappers."""

from typing import Any

from mmengine.model import BaseTTAModel, is_model_wrapper
from mmengine.runner import Runner


def bare_model(runner: Runner) -> Any:
    """Return the runner's model without DDP and test-time augmentation around it."""
    model = runner.model
    while is_model_wrapper(model) or isinstance(model, BaseTTAModel):
        model = model.module
    return model


def scored_network(model: Any) -> Any:
    """Return the network of an ``EMATeacherUDA`` that predicts, or a plain segmentor itself."""
    return getattr(model, 'segmentor', model)
