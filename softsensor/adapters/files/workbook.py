"""The rows of a workbook's sheets, spelt as a CSV file would spell them."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from softsensor.adapters.files import limits
from softsensor.adapters.files.columns import candidates, listing
from softsensor.adapters.files.text_file import Source
from softsensor.errors import UserError

_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>')


def is_workbook(path: Path) -> bool:
    """By content, since plant systems name plain text `.xls`."""
    with path.open("rb") as file:
        return file.read(4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def _check_size(path: Path) -> None:
    """A sheet is loaded as one rectangle, so a single far-off cell can ask for all the memory there is."""
    limits.refuse_past(limits.WORKBOOK_BYTES, path.stat().st_size, "bytes in a workbook")
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
        limits.refuse_past(
            limits.WORKBOOK_BYTES, sum(part.file_size for part in parts), "bytes in an unpacked workbook"
        )
        for part in (part for part in parts if "worksheets/" in part.filename):
            height = width = 0
            with archive.open(part) as sheet:
                while block := sheet.read(1 << 22):
                    cells = _FILLED_CELL.findall(block)
                    height = max([height, *(int(row) for _, row in cells[-1:])])
                    for letters in {letters for letters, _ in cells}:
                        width = max(width, sum((code - 64) * 26**place for place, code in enumerate(letters[::-1])))
                    limits.refuse_past(limits.SHEET_CELLS, height * width, "cells in a sheet, empty ones included")


def _text(cell: object) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        return text + "0" if text[-4:-3] == "." and "e" not in text else text  # 1.234 could be taken for thousands
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return cell.value if isinstance(cell, CellError) else str(cell)


def sheets(path: Path, wanted: str) -> Iterator[Source]:
    """The sheet that is `wanted`, or else every visible one."""
    try:
        _check_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = [
                sheet.name
                for sheet in book.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet and (wanted or sheet.visible == SheetVisibleEnum.Visible)
            ]
            if wanted and not candidates(wanted, names):
                raise UserError(f"no sheet is named {wanted!r}; choose from {listing(names)}")
            for name in candidates(wanted, names) if wanted else names:
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                if sheet.height:
                    yield Source((list(map(_text, row)) for row in sheet.iter_rows(preserve_errors=True)), name)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UserError(
            f"not a workbook that can be opened ({error}); unpack it if it is an archive, "
            "or save it again as xlsx or CSV with no password"
        ) from None
