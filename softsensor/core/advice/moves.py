"""A move of one input, as people type it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from math import isfinite

from softsensor.errors import UserError

_AMOUNT = re.compile(r"(?P<to>to\s*)?(?P<sign>[+-])?\s*(?P<size>\d+\.?\d*(?:e[+-]?\d+)?|\.\d+)\s*(?P<percent>%)?")
_FORMS = "write F2=+5% or F2=-1.5 for a change, and F2=42 or T1=to-5 for a setting"


@dataclass(frozen=True)
class Move:
    amount: float
    is_setting: bool = False
    is_percent: bool = False

    @classmethod
    def parse(cls, text: str) -> "Move":
        match = _AMOUNT.fullmatch(text.strip().replace("−", "-"))
        if match is None or not isfinite(size := float(match["size"])):
            raise UserError(f"{text!r} is not a move; {_FORMS}")
        is_setting = bool(match["to"]) or not match["sign"]
        if is_setting and match["percent"]:
            raise UserError(f"{text!r} could be a change or a setting; write +{size:g}%, -{size:g}% or {size:g}")
        return cls(-size if match["sign"] == "-" else size, is_setting, bool(match["percent"]))

    def applied_to(self, level: float) -> float:
        if self.is_setting:
            return self.amount
        return level + (abs(level) * self.amount / 100 if self.is_percent else self.amount)


def parse_moves(texts: Iterable[str]) -> dict[str, Move]:
    """Each text is an input's name, an equals sign and a move."""
    moves = {}
    for text in texts:
        name, _, amount = (part.strip() for part in text.rpartition("="))
        if not name:
            raise UserError(f"{text!r} does not name an input and its move; {_FORMS}")
        if name in moves:
            raise UserError(f"{name} is moved twice; give one move for each input")
        moves[name] = Move.parse(amount)
    return moves
