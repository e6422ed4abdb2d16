import json
import pickle

import pytest

from softsensor.errors import UserError
from softsensor.model import Hyperparameters, fit
from tests.model.plants import estimate, plant, recipe


def stored():
    return json.loads(json.dumps(recipe().to_json(), allow_nan=False))


def test_a_stored_recipe_gives_the_very_same_estimates():
    assert estimate(plant(), 150, Hyperparameters.from_json(stored())) == estimate(plant(), 150)


@pytest.mark.parametrize(
    "damage",
    [
        lambda table: table["members"][0].update(C=1.0),
        lambda table: table["members"][0].update(sigma=0.0),
        lambda table: table["members"][0]["radial"]["bank"]["weights"].pop(),
        lambda table: table["units"].update(centre=0.0),
        lambda table: table["units"]["inputs"].update(per_unit="many"),
        lambda table: table.update(members=[]),
        lambda table: table.pop("test_vector"),
    ],
)
def test_a_damaged_recipe_is_refused(damage):
    table = stored()
    damage(table)
    with pytest.raises(UserError, match="test vector"):
        Hyperparameters.from_json(table)


def test_a_newer_format_is_refused():
    with pytest.raises(UserError, match="format 2"):
        Hyperparameters.from_json({**stored(), "format": 2})


def test_a_fit_is_small_enough_for_hundreds_of_sensors():
    assert len(pickle.dumps(fit(recipe(), plant(300)))) < 500_000
