import pytest

from tests.support.servers import InfluxDB


@pytest.fixture
def influx(tmp_path):
    with InfluxDB(tmp_path) as server:
        yield server
