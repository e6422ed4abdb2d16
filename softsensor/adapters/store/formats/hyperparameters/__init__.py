"""The stored form of a model's hyperparameters.

Each format has types of its own, so the model's classes may be renamed and its arithmetic changed. To change what is
stored, add a format and a migration to it from the last one. A format that has been released never changes.
"""

import hashlib
import json
from typing import Any

from pydantic import ValidationError

from softsensor.adapters.store.formats.hyperparameters import format_1, format_2, mapping
from softsensor.errors import UserError
from softsensor.model import Hyperparameters

FORMAT = 2


def to_stored(hyperparameters: Hyperparameters) -> dict[str, Any]:
    """Plain JSON values."""
    model = mapping.stored_model(hyperparameters).model_dump(mode="json")
    return {"format": FORMAT, "checksum": _checksum(model), "model": model}


def from_stored(stored: dict[str, Any]) -> Hyperparameters:
    """Raises UserError if it is damaged, or from a newer release."""
    try:
        return mapping.hyperparameters(_in_latest_format(stored))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "model"
        raise _damaged(f"{place}: {first['msg']}") from None


def _in_latest_format(stored: dict[str, Any]) -> format_2.Model:
    match stored:
        case {"format": 1}:
            return format_1.Model.model_validate(stored).migrated()
        case {"format": 2}:
            if stored.get("checksum") != _checksum(stored.get("model")):
                raise _damaged("its checksum does not match")
            return format_2.Model.model_validate(stored.get("model"))
        case {"format": int(newer)} if newer > FORMAT:
            raise UserError(
                f"the stored model has format {newer} and this release reads up to format {FORMAT}; "
                "upgrade softsensor, or retrain"
            )
    raise _damaged("it has no format number")


def _checksum(model: object) -> str:
    """It does not depend on the order of the keys, or on the spacing of the text that was stored."""
    return hashlib.sha256(json.dumps(model, sort_keys=True).encode()).hexdigest()


def _damaged(cause: str) -> UserError:
    return UserError(f"the stored model is damaged ({cause}); restore a backup, or retrain")
