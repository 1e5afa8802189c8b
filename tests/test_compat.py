import subprocess
import sys
from importlib.util import find_spec

import mmcv
import pytest
import torch
from mmengine.utils.dl_utils import mmcv_full_available

from tests.helpers import REPOSITORY


def test_importing_without_mmseg_says_so_in_one_line():
    # -S hides every installed package.
    done = subprocess.run(
        [sys.executable, '-S', '-c', 'import mmseg_rpcc'],
        cwd=REPOSITORY,
        capture_output=True,
        text=True,
    )
    last_line = done.stderr.splitlines()[-1]
    assert last_line.startswith('ImportError: mmseg-rpcc needs torch, mmengine, mmcv, mmseg')
    assert '[mmlab]' in last_line


@pytest.mark.skipif(
    not mmcv.__version__.startswith('2.1'), reason="onedl's mmseg needs no operators"
)
def test_operators_work_if_compiled_and_otherwise_fail_clearly_when_called():
    from mmcv.ops import nms

    compiled = find_spec('mmcv._ext') is not None
    assert mmcv_full_available() == compiled
    boxes, scores = torch.tensor([[0.0, 0, 1, 1]] * 2), torch.tensor([0.1, 0.9])
    if compiled:
        assert nms(boxes, scores, 0.5)[1].tolist() == [1]
    else:
        with pytest.raises(RuntimeError, match='nms needs a compiled mmcv'):
            nms(boxes, scores, 0.5)
