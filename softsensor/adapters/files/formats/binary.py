"""Turns workbooks and Parquet files into CSV. They are compressed, so this runs in a child process with caps."""

import csv
import io
import zipfile
from datetime import timedelta
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from softsensor.adapters.files import limits
from softsensor.adapters.files.columns import candidates, listing
from softsensor.errors import UserError


def _text(cell: object) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        # Beside text with decimal commas, 1.234 could be taken for thousands, and 1.2340 cannot.
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    if isinstance(cell, timedelta):
        return str(cell).replace("1 day, 0:", "24:")
    return cell.value if isinstance(cell, CellError) else str(cell)[: limits.CELL_CHARACTERS]


def _sheet_names(book: CalamineWorkbook, wanted: str) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if not wanted:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if names := candidates(wanted, [sheet.name for sheet in sheets]):
        return names
    raise UserError(f"no sheet is named {wanted!r}; choose from {listing(sheet.name for sheet in sheets)}")


def workbook_as_csv(path: Path, wanted: str) -> dict[str, bytes]:
    """The sheet that is `wanted`, or else every visible one, by name."""
    sheets = {}
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                size = sum(part.file_size for part in archive.infolist())
            limits.refuse_past(limits.WORKBOOK_BYTES, size, "bytes in an unpacked workbook")
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            for name in _sheet_names(book, wanted):
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                if sheet.height:
                    text = io.StringIO()
                    csv.writer(text).writerows(map(_text, row) for row in sheet.iter_rows(preserve_errors=True))
                    sheets[name] = text.getvalue().encode()
    except (CalamineError, zipfile.BadZipFile) as error:
        if "limit exceeded" in str(error):
            raise UserError("a sheet has a cell far outside its table; copy the table alone to a new file") from None
        raise UserError(
            f"not a workbook that can be opened ({error}); unpack it if it is an archive, "
            "or save it again as xlsx or CSV with no password"
        ) from None
    return sheets


def parquet_as_csv(path: Path) -> dict[str, bytes]:
    """As one sheet with no name. Columns of lists, records or raw bytes are left out."""
    import pyarrow as pa
    from pyarrow import csv as arrow_csv
    from pyarrow import parquet

    text = io.BytesIO()
    with parquet.ParquetFile(path) as file:
        limits.refuse_past(limits.CELLS, file.metadata.num_rows * file.metadata.num_columns, "cells")
        flat = [one for one in file.schema_arrow if not (pa.types.is_nested(one.type) or pa.types.is_binary(one.type))]
        with arrow_csv.CSVWriter(text, pa.schema(flat)) as writer:
            for batch in file.iter_batches(columns=[one.name for one in flat], use_threads=False):
                writer.write(batch)
    return {"": text.getvalue()}
