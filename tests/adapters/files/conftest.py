import math

import pytest

from softsensor.adapters.files import ReadOptions, read_tags
from softsensor.core.times import iso


@pytest.fixture
def save(tmp_path):
    def write(text, name="export.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(text.encode(encoding))
        return path

    return write


@pytest.fixture
def tags(save):
    """Reads text or files into {tag: [(time, value or None)]}."""

    def read(*sources, **options):
        paths = [save(source) if isinstance(source, str) else source for source in sources]
        return {
            name: [
                (iso(at), None if math.isnan(v) else v) for at, v in zip(tag.times, tag.values.tolist(), strict=True)
            ]
            for name, tag in read_tags(paths, ReadOptions(**options)).series.items()
        }

    return read
