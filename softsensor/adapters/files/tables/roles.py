"""Decides from its name and its first cells whether a column holds times, labels or numbers."""

from softsensor.adapters.files import vocabulary as words
from softsensor.adapters.files.ambiguity import choice_of_names
from softsensor.adapters.files.cells.numbers import is_number
from softsensor.adapters.files.cells.shapes import SPREADSHEET_DAYS, is_numeric_date, is_time
from softsensor.adapters.files.columns import fold
from softsensor.adapters.files.options import ReadOptions
from softsensor.adapters.files.tables.header import names_time


def _holds_times(name: str, cells: list[str]) -> bool:
    cells = [cell for cell in cells if cell not in words.NO_VALUE]
    if name in words.TIME or (name in words.MENTIONS_TIME and (name in words.DRAWN or name in words.REPORTED)):
        are_shares_of_a_day = all(cell.startswith(("0.", "0,")) or cell == "0" for cell in cells)
        return are_shares_of_a_day or any(is_time(cell) or is_numeric_date(cell) for cell in cells)
    return name not in words.SAMPLE_ID and 2 * sum(map(is_time, cells)) > len(cells)


def _may_be_a_counter(name: str, cells: list[str]) -> bool:
    """A spreadsheet's day count is an ordinary number. It takes a header, or the decimals of a time, to show it."""
    counts = [cell.replace(",", ".") for cell in cells if is_numeric_date(cell)]
    if not counts or float(counts[0]) >= SPREADSHEET_DAYS[1] or any(map(is_time, cells)):
        return False
    if name in words.ELAPSED:
        return True
    if names_time(name, "") and name not in words.HOUR:
        return False
    days = {count.partition(".")[0] for count in counts}
    has_times_of_day = any(len(count.partition(".")[2]) > 3 for count in counts) and len(days) < len(counts)
    is_headed_fraction = names_time(name, "") and any("." in count for count in counts)
    return not (has_times_of_day or is_headed_fraction)


def time_places(names: list[str], samples: list[list[str]], options: ReadOptions) -> list[int]:
    """`samples` are the first filled cells of each column."""
    labels = [name or f"column {at + 1}" for at, name in enumerate(names)]
    wanted = fold(options.time_column), fold(options.reported_column)
    chosen = [at for at, label in enumerate(labels) if fold(label) in wanted]
    places = [at for at, name in enumerate(names) if at in chosen or _holds_times(name, samples[at][:30])]
    if not any(samples[at] for at in places):
        numeric = [at for at, cells in enumerate(samples) if any(map(is_numeric_date, cells[:30]))]
        places = [at for at in numeric if names_time(names[at], "")][:1] or numeric[:1] or [0]
    doubtful = [at for at in places if at not in chosen and _may_be_a_counter(names[at], samples[at])]
    if doubtful == places:
        label, example = labels[places[0]], samples[places[0]][0]
        cause = f"no dates were found. {label!r} has {example}, which may be a counter or a spreadsheet's day count"
        raise choice_of_names(f"{cause}. Does it hold the dates?", "time_column", [label])
    return [at for at in places if at not in doubtful]


def holds_labels(name: str, cells: list[str], names: list[str], options: ReadOptions) -> bool:
    """Labels stay as they are written, even if they are digits. A measurement may be called `Sensor` too."""
    if name in words.SAMPLE_ID or name in words.BATCH or (name and fold(name) == fold(options.tag_column)):
        return True
    if "_value" in names:  # InfluxDB's other columns are all labels.
        return name != "_value"
    are_digits = all(map(str.isdigit, cells))
    if are_digits and (name in words.SAMPLE or (name in words.IDENTIFIER and len(set(cells)) < len(cells))):
        return True
    if any(name in kind for kind in (words.TAG, words.NAME, words.SOURCE, words.PLACE, words.UNIT)):
        is_long = any(other in words.VALUE for other in names)
        return (is_long and are_digits) or not all(is_number(cell) or cell in words.NO_VALUE for cell in cells)
    return False
