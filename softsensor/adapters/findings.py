"""What an adapter reports to `softsensor check`."""

from dataclasses import dataclass
from typing import Literal, Self

from softsensor.errors import UserError


@dataclass(frozen=True)
class Finding:
    subject: str
    outcome: Literal["ok", "warning", "failed"]
    detail: str
    remedy: str = ""

    @classmethod
    def from_error(cls, subject: str, error: UserError) -> Self:
        """The cause may quote a server, semicolons and all, so the remedy is what follows the last one."""
        cause, _, remedy = str(error).rpartition("; ")
        if not cause:
            return cls(subject, "failed", str(error), "mend that, and check again")
        return cls(subject, "failed", cause, remedy)
