"""Each command in a process of its own. The other tests share one, whose scope is already set."""

import pytest

from tests.helpers import NIGHT, SOURCE, run_python


@pytest.mark.slow
@pytest.mark.parametrize('command', ['predict', 'adapt', 'export', 'check-data'])
def test_a_shipped_config_needs_no_setting_up(
    command, scenes, source_checkpoint, day_checkpoint, tmp_path
):
    data = [f'{role}_dataloader.dataset.data_root={scenes}' for role in ('train', 'test')]
    target = ['--target', scenes / 'target/images', '--iters', 1]
    arguments, printed = {
        'predict': (
            [NIGHT, day_checkpoint, scenes / 'night/images', '--adapt', '--out', tmp_path],
            'Frames predicted: 5',
        ),
        'adapt': ([SOURCE, source_checkpoint, *target, '--work-dir', tmp_path], 'Report: '),
        'export': ([NIGHT, day_checkpoint, '--out', tmp_path], 'with this plugin'),
        'check-data': ([NIGHT], 'Every file is sound'),
    }[command]
    assert printed in run_python('-m', 'mmseg_rpcc', command, *arguments, '--cfg-options', *data)


def test_help_does_not_wait_for_torch():
    script = """
import atexit, sys
atexit.register(lambda: print('torch' in sys.modules))
sys.argv = ['/bin/mmseg-rpcc', 'predict', '--help']
from mmseg_rpcc.cli import main
main()
"""
    assert run_python('-c', script).split()[-1] == 'False'
