import pytest

from casewright.sources.manual import read_cases


@pytest.fixture
def read(tmp_path):
    def read(name, content, **columns):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_cases(path, columns)

    return read
