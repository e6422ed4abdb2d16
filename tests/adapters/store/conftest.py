import pytest

from tests.support.stored import open_store


@pytest.fixture
def store(tmp_path):
    with open_store(tmp_path / "state") as store:
        yield store
