import pytest

from softsensor.core.advice.present import Present
from tests.support import toy

ROWS = 700


@pytest.fixture(scope="session")
def toy_plant():
    return toy.plant(assays=70, spec=[44, 56], look_ahead="3min")


@pytest.fixture(scope="session")
def present(toy_plant):
    return Present(toy.trained(toy_plant, ROWS).engine.standpoint())
