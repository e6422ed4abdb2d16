"""The most that one reading takes on. Past these it refuses before it has used much time or memory."""

from softsensor.errors import UserError

FILE_BYTES = 2_000_000_000
CELLS = 120_000_000
COLUMNS = 5_000
LINE_CHARACTERS = 1_000_000
CELL_CHARACTERS = 200  # Longer text is a remark, and only its start is kept.
TAGS = 20_000
STATES = 200  # A column with more words than this holds remarks or ids.
SERIES_ROWS = 1_000_000
LAB_RESULTS = 1_000_000
WORKBOOK_BYTES = 250_000_000  # once unpacked

# For a file that the daemon is given. Its results must then fit in the daemon's own memory.
DAEMON_MEGABYTES = 1_000
DAEMON_SECONDS = 60
DAEMON_RESULTS = 100_000


def for_unpacking(size: int) -> tuple[int, float]:
    """Megabytes and seconds for a workbook or Parquet file of this many bytes. Honest ones need less."""
    megabytes = size / 1e6
    return min(400 + round(100 * megabytes), 2_000), 30 + 10 * megabytes


def refuse_past(limit: int, count: float, what: str) -> None:
    if count > limit:
        raise UserError(f"more than the limit of {limit:,} {what}; export fewer tags or a shorter period at a time")
