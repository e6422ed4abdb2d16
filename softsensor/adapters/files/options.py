"""What a user can tell the reader that a file does not say itself."""

from dataclasses import dataclass
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from softsensor.errors import UserError

DEFAULT_TURNAROUND = 4 * 3600.0


@dataclass(frozen=True)
class ReadOptions:
    timezone: str = "UTC"  # of times that carry no offset
    day_first: bool | None = None  # None: tell from the file, or refuse
    year_first: bool | None = None  # 24-01-31
    turnaround: float = DEFAULT_TURNAROUND  # seconds from draw to report, where a lab file does not say
    decimal_comma: bool | None = None  # None: tell from the file, or refuse
    encoding: str = ""
    sheet: str = ""  # empty: every visible sheet that holds times
    time_column: str = ""  # in a lab file, the draw time
    reported_column: str = ""
    tag_column: str = ""  # of a long file
    value_column: str = ""  # of a long file
    keep_last: bool = False  # where many rows share a time

    def __post_init__(self) -> None:
        try:
            ZoneInfo(self.timezone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise UserError(
                f"{self.timezone!r} is not a time zone; give a name such as UTC, Europe/Berlin or Asia/Shanghai"
            ) from None
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise UserError(f"{self.encoding!r} is not an encoding; give a name such as gbk or cp1251") from None
