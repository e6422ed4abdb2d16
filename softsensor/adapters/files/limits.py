"""The most that one reading takes on. Past these it refuses before it has used much time or memory."""

from softsensor.errors import UserError

TEXT_BYTES = 2_000_000_000
CELLS = 120_000_000
COLUMNS = 5_000
LINE_CHARACTERS = 1_000_000
CELL_CHARACTERS = 200  # Longer text is a remark, and only its start is kept.
TAGS = 20_000
SERIES_ROWS = 1_000_000
LAB_RESULTS = 1_000_000
WORKBOOK_BYTES = 250_000_000  # once unpacked
SHEET_CELLS = 20_000_000

# For a file that the daemon is given. Its results must then fit in the daemon's own memory.
DAEMON_MEGABYTES = 1_000
DAEMON_SECONDS = 60
DAEMON_RESULTS = 100_000


def refuse_past(limit: int, count: float, what: str) -> None:
    if count > limit:
        raise UserError(f"more than the limit of {limit:,} {what}; export fewer tags or a shorter period at a time")
