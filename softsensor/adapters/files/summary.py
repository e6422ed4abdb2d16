"""What a reading used and skipped, and why."""

from collections import Counter
from dataclasses import dataclass, field


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


@dataclass
class Summary:
    rows_used: int = 0
    skipped: Counter[str] = field(default_factory=Counter)  # rows, by reason
    examples: dict[str, str] = field(default_factory=dict)  # the first row skipped for a reason
    notes: list[str] = field(default_factory=list)

    @property
    def rows_skipped(self) -> int:
        return self.skipped.total()

    def skip(self, reason: str, rows: int = 1, example: str = "") -> None:
        if rows:
            self.skipped[reason] += rows
        if rows and example:
            self.examples.setdefault(reason, example[:60])

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def __str__(self) -> str:
        lines = [f"{counted(self.rows_used, 'row')} used, {self.rows_skipped:,} skipped"]
        for reason, rows in self.skipped.most_common():
            example = f", such as {self.examples[reason]!r}" if reason in self.examples else ""
            lines.append(f"  {rows:,} skipped: {reason}{example}")
        return "\n".join([*lines, *(f"  {note}" for note in self.notes)])
