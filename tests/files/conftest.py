import pytest

from sortal.files.reading import ReadOptions, read_source


@pytest.fixture
def read(tmp_path):
    """Write text or bytes to a file, and read it as a source."""

    def read(content, name="data.csv", known=None, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_source(path, ReadOptions(**options), known)

    return read
