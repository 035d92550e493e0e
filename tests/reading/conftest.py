import pytest

import segmenter


@pytest.fixture
def read(tmp_path):
    def read(data, **options):
        (tmp_path / "misnamed.txt").write_bytes(data)
        return segmenter.load(tmp_path / "misnamed.txt", **options)

    return read
