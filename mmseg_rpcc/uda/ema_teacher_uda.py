"""The wrapper that self-trains any mmseg segmentor."""

from __future__ import annotations

import copy
from typing import Any, Iterator, Sequence

import torch
from mmengine.model import BaseModel
from mmengine.optim import OptimWrapper
from mmseg.registry import MODELS
from mmseg.utils import add_prefix
from torch import Tensor, nn

from ..config_edits import registered_class
from ..datasets.target_stream import preprocess_target, stack_labels
from ..engine.checkpoint_match import require_match
from ..errors import UsageError, require_choice, require_share
from ..models.logits import require_class_logits, whole_logits
from . import gradients
from .batch import Batch
from .batch_norm import POLICIES, apply_policy
from .ema import ramped_momentum, update_teacher
from .empty_run_guard import EmptyRunGuard
from .pseudo_labelers import Progress
from .source_pass import SourcePass, viewed_source
from .target_pass import TargetPass

_NETWORKS = ('student', 'teacher')
_NEEDS_LOOP = "EMATeacherUDA trains with train_cfg=dict(type='StreamTrainLoop', ...)"


@MODELS.register_module()
class EMATeacherUDA(BaseModel):
    """A student that learns from the labelled source, and from its own average on the target.

    A method is a choice of parts. Each pass is followed by its backward pass, so only one graph
    is held at a time.

    Args:
        segmentor: The config of an mmseg segmentor, with its preprocessing.
        target_passes: The student's passes on the target, each ``dict(losses=, views=)``.
        pseudo_labeler: Turns the teacher's logits into labels and weights. Without one, every
            real pixel has weight 1 and no label.
        momentum: The teacher's momentum per optimiser step.
        batch_norm: Who uses batch statistics: ``both``, the ``student``, or neither (``frozen``).
        scored: The network that predicts: ``student`` or ``teacher``.
        patience: Stop if this many iterations keep under 1% of the pixels; ``None`` never does.
        data_preprocessor: The runner's default, used only if the segmentor has none.
        source_passes: The student's passes on the source, each ``dict(views=, features=)``.
        source_views: Change the source images once, for every pass of either kind.
    """

    optimizer_steps: Tensor

    def __init__(
        self,
        segmentor: dict,
        target_passes: Sequence[dict] = (),
        pseudo_labeler: dict | None = None,
        momentum: float = 0.999,
        batch_norm: str = 'both',
        scored: str = 'student',
        patience: int | None = 20,
        data_preprocessor: dict | None = None,
        source_passes: Sequence[dict] = ({},),
        source_views: Sequence[dict] = (),
        **stray: Any,
    ) -> None:
        segmentor = copy.deepcopy(segmentor)
        if segmentor.get('data_preprocessor') is None and data_preprocessor is not None:
            segmentor['data_preprocessor'] = data_preprocessor
        elif _is_override(data_preprocessor, segmentor.get('data_preprocessor')):
            stray['data_preprocessor'] = data_preprocessor
        _refuse_stray_keys(stray, segmentor)
        require_choice('model.batch_norm', batch_norm, POLICIES)
        require_choice('model.scored', scored, _NETWORKS)
        require_share('model.momentum', momentum)
        if not source_passes:
            raise UsageError('model.source_passes needs at least one pass; the plain one is dict()')
        reads_target = any(map(_reads_target, [dict(views=source_views), *source_passes]))
        if not target_passes and (pseudo_labeler or not reads_target):
            raise UsageError('with no model.target_passes, nothing would be adapted')

        require_class_logits(segmentor, 'self-trained')
        student = MODELS.build(segmentor)
        super().__init__(data_preprocessor=student.data_preprocessor)
        self.student = student
        self.teacher = copy.deepcopy(student).requires_grad_(False)
        self.source_views = nn.ModuleList(MODELS.build(view) for view in source_views)
        self.source_passes = nn.ModuleList(SourcePass(**config) for config in source_passes)
        self.target_passes = nn.ModuleList(TargetPass(**config) for config in target_passes)
        self.pseudo_labeler = None if pseudo_labeler is None else MODELS.build(pseudo_labeler)
        if pseudo_labeler is None and any(each.needs_labels for each in self.target_passes):
            raise UsageError('a target loss needs labels, so model.pseudo_labeler must be set')
        self._tell_parts('attach', student)
        self.guard = EmptyRunGuard(patience)
        self.momentum = momentum
        self.batch_norm = batch_norm
        self.scored = scored
        self.register_buffer('optimizer_steps', torch.zeros((), dtype=torch.long))
        self.train()

    @property
    def segmentor(self) -> Any:
        """The network that is scored."""
        return getattr(self, self.scored)

    # mmseg's test-time augmentation and init_model read these from the top-level model.
    @property
    def decode_head(self) -> nn.Module:
        return self.segmentor.decode_head

    @property
    def out_channels(self) -> int:
        return self.segmentor.out_channels

    def forward(
        self, inputs: Tensor, data_samples: list | None = None, mode: str = 'tensor'
    ) -> Any:
        if mode == 'loss':
            raise UsageError(_NEEDS_LOOP)
        return self.segmentor(inputs, data_samples, mode=mode)

    def train(self, mode: bool = True) -> EMATeacherUDA:
        super().train(mode)
        self.teacher.eval()
        if mode:
            apply_policy(self.batch_norm, self.student, self.teacher)
        return self

    def init_weights(self) -> None:
        self.student.init_weights()
        self.teacher.load_state_dict(self.student.state_dict())
        self._tell_parts('initialise', self.student)

    def train_step(self, data: dict, optim_wrapper: OptimWrapper) -> dict[str, Tensor | float]:
        """Run one iteration on a batch from ``StreamTrainLoop``, and return what to log."""
        if 'target' not in data:
            raise UsageError(_NEEDS_LOOP)
        progress = Progress(data['step'], data['total_steps'])
        if progress.step == 0:
            self.optimizer_steps.zero_()
            self._tell_parts('restart')
        source = self.data_preprocessor(data['source'], True)
        with optim_wrapper.optim_context(self):
            target, selection_log = self._label_target(data['target'], progress)

        log: dict[str, Any] = {'loss': 0.0}
        passes = len(self.source_passes) + len(self.target_passes)
        for index, losses in enumerate(self._passes(source, target, optim_wrapper), 1):
            loss, values = self.parse_losses(losses)
            gradients.backward(optim_wrapper, loss, last=index == passes)
            log.update({k: v.detach() for k, v in values.items()}, loss=log['loss'] + loss.detach())
        gradients.step_if_due(optim_wrapper, self.student, self._update_teacher)
        return {**log, **selection_log}

    @torch.no_grad()
    def _label_target(self, data: dict, progress: Progress) -> tuple[Batch, dict[str, Any]]:
        images, valid, trusted = preprocess_target(self.data_preprocessor, data)
        labeler = self.pseudo_labeler
        if labeler is None:
            return Batch(images, None, trusted.to(images), valid), {}
        logits = whole_logits(self.teacher, images)
        with torch.autocast(images.device.type, enabled=False):
            label, weight, log = labeler(logits, valid, progress)

        def advice() -> str:
            if logits.isfinite().all():
                return labeler.advice(logits, valid)
            return "The teacher's logits are not finite: training diverged. Lower the rate."

        weight = weight * trusted
        kept_share = self.guard(weight, valid, progress, advice)
        return Batch(images, label, weight, valid), {'kept_share': kept_share, **log}

    def _passes(self, source: dict, target: Batch, optim_wrapper: OptimWrapper) -> Iterator[dict]:
        """Yield each pass's losses, outside autocast and before the next forward pass starts."""
        label = stack_labels(source)
        heads = self.student.decode_head
        head: Any = heads[-1] if isinstance(heads, nn.ModuleList) else heads
        labelled = (label != head.ignore_index) & (label < max(head.num_classes, 2))
        source_batch = Batch(source['inputs'], label, labelled.to(target.weight), labelled)
        source_batch = viewed_source(self.source_views, source_batch, target)
        for index, source_pass in enumerate(self.source_passes):
            with optim_wrapper.optim_context(self):
                losses = source_pass(self.student, source_batch, target, source['data_samples'])
            yield add_prefix(losses, f'source_{index}') if index else losses
        for index, target_pass in enumerate(self.target_passes):
            with optim_wrapper.optim_context(self):
                losses = target_pass(self.student, target, source_batch)
            yield add_prefix(losses, f'target_{index}' if index else 'target')

    def _tell_parts(self, event: str, *args: Any) -> None:
        """Call ``attach``, ``initialise`` or ``restart`` on the parts that have it."""
        for group in (self.source_views, self.source_passes, self.target_passes):
            for part in list(group.modules()):
                if hasattr(part, event):
                    getattr(part, event)(*args)

    def _update_teacher(self) -> None:
        self.optimizer_steps += 1
        momentum = ramped_momentum(int(self.optimizer_steps), self.momentum)
        update_teacher(self.teacher, self.student, momentum)

    def _load_from_state_dict(self, state_dict: dict, prefix: str, *args: Any) -> None:
        """Start both networks from a plain segmentor's weights; restore each from our own."""
        if _below(state_dict, f'{prefix}student.'):
            for network in _NETWORKS:
                require_match(self.student, _below(state_dict, f'{prefix}{network}.'))
        else:
            weights = _below(state_dict, prefix)
            require_match(self.student, weights, as_start=True)
            for key in weights:
                del state_dict[prefix + key]
            for key, tensor in self.state_dict().items():
                owner, _, name = key.partition('.')
                state_dict[prefix + key] = (
                    weights.get(name, tensor) if owner in _NETWORKS else tensor
                )
        super()._load_from_state_dict(state_dict, prefix, *args)


def _reads_target(source_pass: dict) -> bool:
    parts = [*source_pass.get('views', ()), *source_pass.get('features', ())]
    return any(getattr(registered_class(each, MODELS), 'reads_target', True) for each in parts)


def _below(state_dict: dict, prefix: str) -> dict[str, Tensor]:
    return {key[len(prefix) :]: state_dict[key] for key in state_dict if key.startswith(prefix)}


def _is_override(given: dict | None, own: Any) -> bool:
    """Tell ``model.data_preprocessor.size=...`` from the whole config that the runner passes."""
    return given is not None and 'type' not in given and any(own.get(k) != given[k] for k in given)


def _refuse_stray_keys(stray: dict[str, Any], segmentor: dict) -> None:
    for key, value in stray.items():
        # mmseg's init_model clears these two on every model.
        if value is None and key in ('pretrained', 'train_cfg'):
            continue
        raise UsageError(
            f'EMATeacherUDA has no option model.{key}, so it would do nothing. '
            f'A setting of the {segmentor.get("type")} belongs at model.segmentor.{key}'
        )
