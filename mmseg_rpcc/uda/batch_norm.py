"""Which statistics BatchNorm uses in the student and in the teacher while they train."""

from __future__ import annotations

from torch import nn

from ..models.norms import batch_norm_layers

POLICIES = ('frozen', 'student', 'both')


def apply_policy(policy: str, student: nn.Module, teacher: nn.Module) -> None:
    """Set the layers of a student in training mode and of a teacher in evaluation mode.

    ``frozen`` keeps both on their running statistics; ``student`` and ``both`` name the networks
    that use each batch's own. Layers that the segmentor itself freezes stay frozen.
    """
    for student_layer, teacher_layer in zip(batch_norm_layers(student), batch_norm_layers(teacher)):
        if policy == 'frozen':
            student_layer.eval()
        elif policy == 'both':
            teacher_layer.train(student_layer.training)
            # The teacher's running statistics follow the student's, and nothing else.
            teacher_layer.momentum = 0.0
