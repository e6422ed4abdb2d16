"""What a source of lab results is. To add one, write its file beside this, and name it in `polling.SOURCES`."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from softsensor.core.assays.settlement import Receipt
from softsensor.core.times import iso


@dataclass(frozen=True)
class Source:
    poll: Callable[[], Awaitable[None]]
    every: float  # seconds
    failure: str  # begins the sensor's problem if a poll raises an error


def refusals_in_words(where: str, receipts: Sequence[Receipt]) -> str:
    """Empty if none was refused."""
    refused = [receipt for receipt in receipts if receipt.kind == "refused"]
    if not refused:
        return ""
    last = refused[-1]
    more = f" (and {len(refused) - 1} before it)" if len(refused) > 1 else ""
    return f"{where}: the assay drawn {iso(last.result.drawn_at)} was refused{more}: {last.reason}"
