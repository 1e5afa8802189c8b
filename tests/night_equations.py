"""Night-TTA and its baselines, in plain probabilities and sharing no code with the package."""

import torch
import torch.nn.functional as F

from tests.equations import softmax


def entropy(p):
    return -(p * torch.log(p)).sum(dim=1)


def kl(p, q):
    return (p * torch.log(p / q)).sum(dim=1)


def cmsa(features, a, b, own_filters, shared_filter):
    hidden = sum(
        torch.clamp(f.flatten(2).max(dim=2).values @ a_m.T, min=0) for f, a_m in zip(features, a)
    )
    v_c = (1 / (1 + torch.exp(-hidden @ b.T)))[:, :, None, None]
    g = [f + v_c * f for f in features]
    maps = sum(
        F.conv2d(g_m.max(dim=1, keepdim=True).values, kernel, padding=1)
        for g_m, kernel in zip(g, own_filters)
    )
    v_s = 1 / (1 + torch.exp(-F.conv2d(maps, shared_filter, padding=1)))
    return sum(f + v_s * g_m for f, g_m in zip(features, g))


def eef(logits, temperature=2, mode='pixel'):
    if mode == 'mean':
        return sum(logits) / len(logits)
    entropies = [entropy(softmax(z))[:, None] for z in logits]
    if mode == 'image':
        entropies = [h.mean(dim=(2, 3), keepdim=True) for h in entropies]
    scores = [torch.exp(temperature * (1 - h)) for h in entropies]
    return sum(score / sum(scores) * z for score, z in zip(scores, logits))


def night_tta(logits, l0=1, l1=1, l2=1, dynamic=True):
    p_en = softmax(eef(logits))
    p = [softmax(z) for z in logits]
    d = [float(((kl(p_i, p_en) + kl(p_en, p_i)) / 2).mean().detach()) for p_i in p]
    w = [d_i / min(d) if dynamic else 1 for d_i in d]
    return (
        l0 * sum(w_i * entropy(p_i).mean() for w_i, p_i in zip(w, p))
        + l1 * entropy(p_en).mean()
        + l2 * sum(w_i * kl(p_en.detach(), p_i).mean() for w_i, p_i in zip(w, p))
    )


def xmuda(colour, thermal, pseudo_labels=False):
    p, q = softmax(colour), softmax(thermal)
    loss = 0.1 * kl(q.detach(), p).mean() + 0.1 * kl(p.detach(), q).mean()
    for own in (p, q) if pseudo_labels else ():
        confidence, label = own.max(dim=1)
        kept = []
        for each in label.unique():
            values = confidence[label == each]
            kept.append(values[values > min(float(values.detach().quantile(0.5)), 0.9)])
        loss = loss - torch.log(torch.cat(kept)).mean()
    return loss


def mm_tta(fast, slow):
    fast, slow = [softmax(z) for z in fast], [softmax(z) for z in slow]
    averaged = [(f + s) / 2 for f, s in zip(fast, slow)]
    trust = [(1 / (kl(f, s) + 1e-6) + 1 / (kl(s, f) + 1e-6)) / 2 for f, s in zip(fast, slow)]
    mixed = sum((t / sum(trust))[:, None] * p for t, p in zip(trust, averaged))
    score, label = mixed.max(dim=1)
    return sum(-torch.log(p.gather(1, label[:, None])[:, 0])[score >= 0.3].mean() for p in averaged)


def dice_cross_entropy(logits, label):
    classes = logits.shape[1]
    p = softmax(logits).permute(0, 2, 3, 1)[label != 255]
    truth = torch.eye(classes, dtype=p.dtype)[label[label != 255]]
    cross_entropy = -((0.9 * truth + 0.1 / classes) * torch.log(p)).sum(dim=1).mean()
    dice = sum(
        1 - 2 * (p[:, c] * truth[:, c]).sum() / (p[:, c] + truth[:, c]).sum()
        for c in range(classes)
        if truth[:, c].any()
    )
    return 0.5 * dice / classes + 0.5 * cross_entropy


def random_logits(seed, count, classes=None):
    """Float64 logits of a shape and a spread that the seed picks."""
    generator = torch.Generator().manual_seed(seed)
    batch, drawn, height, width = torch.randint(1, 7, (4,), generator=generator).tolist()
    shape = (count, batch, classes or drawn + 1, height + 3, width + 3)
    logits = torch.randn(shape, generator=generator, dtype=torch.float64) * (1 + seed % 3)
    return [each.clone().requires_grad_() for each in logits]


def assert_same_with_gradients(ours, expected, inputs):
    torch.testing.assert_close(ours, expected)
    probe = torch.randn_like(ours)
    torch.testing.assert_close(
        torch.autograd.grad(ours, inputs, probe), torch.autograd.grad(expected, inputs, probe)
    )
