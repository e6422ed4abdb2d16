import pytest

from softsensor.adapters.opcua import certificates


@pytest.fixture(scope="session")
def pki(tmp_path_factory):
    """Our certificate, for tests that do not change it."""
    folder = tmp_path_factory.mktemp("pki")
    certificates.create(folder)
    return folder
