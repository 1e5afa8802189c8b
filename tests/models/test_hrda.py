from mmseg_rpcc import UsageError
from mmseg_rpcc.models.windows import slide
from mmseg_rpcc.uda.head_logits import training_logits

import pytest
import torch
import torch.nn.functional as F
from mmengine.structures import PixelData
from mmseg.registry import MODELS
from mmseg.structures import SegDataSample

from tests import equations
from tests.helpers import CLASSES, build_lively, build_uda, tiny_segmentor


def tiny_hrda(**options):
    return tiny_segmentor(
        **{'type': 'HRDA', 'detail_size': (16, 24), 'attention_channels': 4, **options}
    )


def up(maps, factor):
    return F.interpolate(maps, scale_factor=factor, mode='bilinear')


@pytest.mark.parametrize('seed', range(4))
def test_training_fuses_a_random_part_where_the_attention_allows(seed):
    model = build_lively(tiny_hrda()).double()
    images, label = torch.randn(2, 3, 40, 56).double(), torch.randint(CLASSES, (2, 40, 56))
    torch.manual_seed(seed)
    fused, detail = training_logits(model, images)
    rows, columns = detail.window

    features = model.backbone(F.avg_pool2d(images, 2))
    inside = torch.zeros(2, 1, 40, 56).double()
    inside[..., rows, columns] = 1
    attention = torch.sigmoid(model.attention_head(features)) * inside[..., ::8, ::8]
    part = model.decode_head(model.backbone(images[..., rows, columns]))
    placed = torch.zeros(2, CLASSES, 10, 14).double()
    placed[inside[..., ::4, ::4].expand_as(placed) > 0] = part.flatten()
    expected = up(
        up((1 - attention) * model.decode_head(features), 2) + up(attention, 2) * placed, 4
    )
    torch.testing.assert_close((fused.logits, detail.logits), (expected, up(part, 4)))
    assert (fused.loss_weight, detail.loss_weight) == (0.9, 0.1)

    torch.manual_seed(seed)
    losses = model.loss(images, [SegDataSample(gt_sem_seg=PixelData(data=y[None])) for y in label])
    whole = equations.cross_entropy(expected, label).mean()
    own = equations.cross_entropy(up(part, 4), label[:, rows, columns]).mean()
    torch.testing.assert_close(model.parse_losses(losses)[0], 0.9 * whole + 0.1 * own)


def test_the_part_lies_anywhere_on_the_grid_of_8():
    model, images = build_lively(tiny_hrda()), torch.zeros(1, 3, 32, 32)
    windows = [model.training_outputs(images)[2] for _ in range(60)]
    corners = {(rows.start, columns.start) for rows, columns in windows}
    assert corners == {(top, left) for top in (0, 8, 16) for left in (0, 8)}


@pytest.mark.parametrize('size', [(5, 7), (17, 50), (41, 27)])
def test_any_size_is_as_if_padded_to_multiples_of_8(size):
    model, images = build_lively(tiny_hrda()), torch.randn(2, 3, *size)
    padded = F.pad(images, (0, -size[1] % 8, 0, -size[0] % 8))
    expected = up(model(padded, mode='tensor'), 4)[..., : size[0], : size[1]]
    torch.testing.assert_close(model.encode_decode(images, []), expected)
    for _ in range(5):
        for output in training_logits(model, images):
            assert output.logits.shape[2:] == images[(..., *output.window)].shape[2:]


@pytest.mark.parametrize('size', [(16, 16), (10, 45), (37, 29)])
def test_batched_windows_give_what_mmsegs_do(size):
    model = build_lively(tiny_segmentor(test_cfg=dict(crop_size=(16, 20), stride=(9, 7))))
    images = torch.randn(2, 3, *size)
    ours = slide(
        lambda x: model.encode_decode(x, [dict(img_shape=x.shape[2:])]), images, (16, 20), (9, 7)
    )
    torch.testing.assert_close(ours, model.slide_inference(images, [{}]))


def test_a_plain_source_model_starts_it_with_a_fresh_attention():
    source, model = build_lively(tiny_segmentor()).state_dict(), build_uda(tiny_hrda())
    model.load_state_dict(source)
    assert torch.equal(model.teacher.backbone.conv1.weight, source['backbone.conv1.weight'])
    partial = dict(model.student.state_dict())
    del partial['attention_head.conv_seg.bias']
    with pytest.raises(UsageError, match='missing: attention_head'):
        model.load_state_dict(partial)


@pytest.mark.parametrize(
    ('options', 'message'),
    [(dict(detail_size=(20, 24)), 'multiples of 8'), (dict(auxiliary=True), 'auxiliary')],
)
def test_a_wrong_config_is_refused(options, message):
    with pytest.raises(UsageError, match=message):
        MODELS.build(tiny_hrda(**options))
