"""The base of every stored type, and the way from an old format to the present one."""

import json
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict

from softsensor.adapters.store.database import StoreError


class Format(BaseModel):
    """One version of a stored type. Once it is released it never changes: a new one follows it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    def upgraded(self) -> "Format":
        """The same in the next format. The present format has none."""
        return self

    def dump(self) -> str:
        return json.dumps(self.model_dump())


Present = TypeVar("Present", bound=Format)


def parse(text: str, what: str, present: type[Present], older: tuple[type[Format], ...] = ()) -> Present:
    """`older` has the earlier formats in order. Format 1 has no number in it; each later one has `format`."""
    formats = (*older, present)
    try:
        stored: dict[str, Any] = json.loads(text)
        version = stored.get("format", 1)
        if version > len(formats):
            raise StoreError(f"{what} was written by a newer release; upgrade softsensor, or restore a backup")
        document = formats[version - 1].model_validate(stored)
    except StoreError:
        raise
    except (ValueError, TypeError, AttributeError, IndexError):
        raise StoreError(f"{what} is damaged; restore a backup with `softsensor restore`") from None
    while not isinstance(document, present):
        document = document.upgraded()
    return document
