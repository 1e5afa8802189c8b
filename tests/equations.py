"""RPCC's equations 3-12, written as the paper writes them and sharing no code with the package.

They compute in the precision of their logits; the tests pass float64.
"""

import torch

EPS = 1e-8


def energy(logits):
    """Equation 3."""
    return -torch.log(torch.exp(logits).sum(dim=1))


def weight_map(teacher_logits, threshold, beta):
    """Equations 4 and 5."""
    mask = (energy(teacher_logits) <= threshold).to(teacher_logits)
    return torch.clip(beta * mask, 0, 1)


def softmax(logits):
    """Equation 7."""
    return torch.exp(logits) / torch.exp(logits).sum(dim=1, keepdim=True)


def cross_entropy(logits, label):
    return -torch.log(softmax(logits).gather(1, label[:, None])[:, 0])


def depl_loss(logits, label, weight):
    """Equation 6, averaged over the batch."""
    batch, _, height, width = logits.shape
    return (weight * cross_entropy(logits, label)).sum() / (height * width) / batch


def rcc_loss(logits, weight, normalize=True):
    """Equations 8-11."""
    batch, classes = logits.shape[:2]
    off_diagonal = ~torch.eye(classes, dtype=torch.bool)
    loss = 0
    for weighted in softmax(logits) * weight[:, None]:
        unfolded = weighted.reshape(classes, -1)
        if normalize:
            unfolded = unfolded / (unfolded.sum(dim=1, keepdim=True) + EPS)
        confusion = unfolded @ unfolded.T
        loss = loss + confusion[off_diagonal].sum() / (confusion.sum() + EPS)
    return loss / batch


def total_loss(supervised, logits, label, weight):
    """Equation 12."""
    return supervised + 1.0 * depl_loss(logits, label, weight) + 0.05 * rcc_loss(logits, weight)
