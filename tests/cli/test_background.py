from mmseg_rpcc.prediction.background import read_ahead, write_behind

import pytest


def test_order_is_kept_and_only_a_few_values_are_held():
    read, written = [], []
    with write_behind() as later:
        for value in read_ahead(read.append(each) or each for each in range(30)):
            later(written.append, value)
            assert len(read) - len(written) <= 4
    assert written == list(range(30))


@pytest.mark.parametrize('count', [1, 9])
def test_a_failed_write_is_raised(count, tmp_path):
    with pytest.raises(FileNotFoundError), write_behind() as later:
        for _ in range(count):
            later((tmp_path / 'absent' / 'file').touch)
