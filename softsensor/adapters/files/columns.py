"""Finds the file's column for each name that the user wants."""

import re
from collections.abc import Iterable, Mapping
from unicodedata import normalize

from softsensor.errors import UserError


def fold(name: str) -> str:
    """A name without its letter case, its choice of spaces or a closing full stop."""
    return " ".join(normalize("NFKC", name).casefold().replace("_", " ").split()).rstrip(".")


def listing(names: Iterable[str], most: int = 40) -> str:
    quoted = [repr(name) for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" if len(quoted) > most else "")


def candidates(name: str, available: Iterable[str]) -> list[str]:
    """The columns that `name` may mean: exactly, in another letter case, or without its path, unit or `.PV`."""
    columns, wanted = list(available), fold(name)
    dressed = re.compile(rf"(.*[\\|])?{re.escape(wanted)}( ?[(\[].*|,.*|[. ](pv|value))?")
    return (
        [column for column in columns if column == name]
        or [column for column in columns if fold(column) == wanted]
        or [column for column in columns if dressed.fullmatch(fold(column))]
    )


def match_columns(wanted: Mapping[str, str], available: Iterable[str]) -> dict[str, str]:
    """`wanted` maps each input to its column's name, or to "" if that is the input's own name."""
    columns = list(available)
    found = {name: candidates(column or name, columns) for name, column in wanted.items()}
    faults = [
        f"{wanted[name] or name!r} could be {listing(matches)}" for name, matches in found.items() if len(matches) > 1
    ]
    if missing := [wanted[name] or name for name, matches in found.items() if not matches]:
        faults.insert(0, f"no column is named {listing(missing)}")
    if faults:
        raise UserError(
            f"{'; '.join(faults)}. The files have {listing(columns)}; set `column` for each such input to one of these"
        )
    return {name: matches[0] for name, matches in found.items()}
