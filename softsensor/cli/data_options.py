"""The options with which a study chooses its periods and its tags. `reads_files` shows them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from softsensor.studies.data.choosing import DataChoice


def _option(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help, show_default=False, rich_help_panel="Choosing the data")


@dataclass(frozen=True)
class DataOptions:
    start: Annotated[str, _option("--from", "TIME", 'Leave out all before this plant time: "2027-01-31 14:30".')] = ""
    end: Annotated[str, _option("--to", "TIME", "Leave out all after this time.")] = ""
    exclude_period: Annotated[
        list[str] | None, _option("--exclude-period", "FROM,TO", "Neither learn from nor score its assays.")
    ] = None
    keep: Annotated[list[str] | None, _option("--keep", "TAG", "Always use this tag as an input.")] = None
    drop: Annotated[list[str] | None, _option("--drop", "TAG", "Never use this tag. TI* means all that fit.")] = None
    lab_input: Annotated[
        list[str] | None, _option("--lab-input", "TAG", "This column is a lab result, known only once reported.")
    ] = None
    online: Annotated[
        list[str] | None, _option("--online", "TAG", "This column is known at once, though it changes only at draws.")
    ] = None

    def choice(self) -> "DataChoice":
        from softsensor.config.history import HistorySettings
        from softsensor.studies.data.choosing import DataChoice

        history = HistorySettings(start=self.start, end=self.end, exclude=tuple(self.exclude_period or ()))
        return DataChoice(history, self.keep or (), self.drop or (), self.lab_input or (), self.online or ())
