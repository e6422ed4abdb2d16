"""What an adapter reports to `softsensor check`."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    subject: str
    outcome: Literal["ok", "warning", "failed"]
    detail: str
    remedy: str = ""
