"""The options of every command that reads a plant's files.

@app.command()
@reads_files
def study(tags: list[Path], files: FileOptions) -> None:
    read_tags(tags, read_options(files))
"""

import functools
import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields, is_dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from softsensor.core.times import parse_duration
from softsensor.errors import UserError

if TYPE_CHECKING:
    from softsensor.adapters.files import AmbiguousFile, ReadOptions

_FLAGS = {
    "keep_last": "--keep-last",
    "day_first": "--day-first or --month-first",
    "year_first": "--year-first, --day-first or --month-first",
    "decimal_comma": "--decimal-comma or --decimal-point",
}


def _option(*names: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False, rich_help_panel="Reading files")


AssayColumn = Annotated[
    str, _option("--assay-column", metavar="NAME", help="The result to use, if the lab file has several.")
]


@dataclass(frozen=True)
class FileOptions:
    """What was typed. None leaves the choice to the config or the file."""

    timezone: Annotated[
        str | None,
        _option(
            metavar="ZONE", help="Zone of times with no offset, such as Europe/Berlin. Default: the config's, or UTC."
        ),
    ] = None
    day_first: Annotated[bool | None, _option("--day-first/--month-first", help="How to read 01/02/2024.")] = None
    year_first: Annotated[bool | None, _option("--year-first", help="Read 24/01/02 as 2 January 2024.")] = None
    turnaround: Annotated[
        str | None, _option(metavar="DURATION", help="Draw to report, if the lab file has no report time. Default: 4h.")
    ] = None
    decimal_comma: Annotated[bool | None, _option("--decimal-comma/--decimal-point", help="How to read 1,234.")] = None
    encoding: Annotated[str | None, _option(metavar="NAME", help="Such as gbk or cp1251, if names look wrong.")] = None
    sheet: Annotated[str | None, _option(metavar="NAME", help="Read only this sheet of a workbook.")] = None
    time_column: Annotated[str | None, _option(metavar="NAME", help="The time, or the lab's draw time.")] = None
    reported_column: Annotated[str | None, _option(metavar="NAME", help="The lab's report time.")] = None
    tag_column: Annotated[str | None, _option(metavar="NAME", help="The tag names of a long file.")] = None
    value_column: Annotated[str | None, _option(metavar="NAME", help="The values of a long file.")] = None
    keep_last: Annotated[bool | None, _option("--keep-last", help="Of many values at one time, keep the last.")] = None


def _how_to_answer(error: "AmbiguousFile") -> str:
    from softsensor.adapters.files.columns import listing

    if error.setting in _FLAGS:
        return f"Give {_FLAGS[error.setting]}"
    option = "--assay-column" if error.setting == "column" else f"--{error.setting.replace('_', '-')}"
    names = [str(value) for _, value in error.choices]
    return f"Give {option} {listing(names)}" if len(names) == 1 else f"Give {option} with one of {listing(names)}"


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the fields of `FileOptions`, and of any other such dataclass, in place of the command's parameter."""
    own = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {
        parameter.name: parameter.annotation for parameter in own if is_dataclass(parameter.annotation)
    }
    shown = [parameter for parameter in own if parameter.name not in groups]
    shown += [parameter for group in groups.values() for parameter in inspect.signature(group).parameters.values()]
    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in shown]

    @functools.wraps(command)
    def gather(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{option.name: given.pop(option.name) for option in fields(group)})
        try:
            command(**given)
        except UserError as error:
            from softsensor.adapters.files import AmbiguousFile

            if isinstance(error, AmbiguousFile):
                raise UserError(f"{error} {_how_to_answer(error)}") from None
            raise

    gather.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    gather.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gather


def read_options(files: FileOptions, base: "ReadOptions | None" = None) -> "ReadOptions":
    """What was typed, laid over `base` (the config's choices) or over the defaults."""
    from softsensor.adapters.files import ReadOptions

    return replace(base or ReadOptions(), **typed_options(files))


def typed_options(files: FileOptions) -> dict[str, Any]:
    """As fields of `ReadOptions`."""
    given = {name: value for name, value in asdict(files).items() if value is not None}
    if files.turnaround is not None:
        try:
            given["turnaround"] = parse_duration(files.turnaround)
        except ValueError as error:
            raise UserError(f"--turnaround: {error}") from None
    return given
