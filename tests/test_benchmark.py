import pytest

from tests.helpers import REPOSITORY, run_python


@pytest.mark.slow
def test_a_row_is_run_in_both_versions():
    printed = run_python(REPOSITORY / 'tools/benchmark.py', '--rows', 'losses', '--steps', 1)
    assert [line.split()[:2] for line in printed.splitlines()[:2]] == [
        ['losses', 'plain'],
        ['losses', 'default'],
    ]
