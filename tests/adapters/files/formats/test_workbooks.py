import zipfile
from datetime import date, datetime, time

import openpyxl
import pytest

from softsensor.adapters.files import ReadOptions, read_assays, read_assays_apart
from softsensor.errors import UserError

AT8, AT9 = datetime.fromisoformat("2024-01-15 08:00"), datetime.fromisoformat("2024-01-15 09:00")
A, B = "2024-01-15T08:00:00Z", "2024-01-15T09:00:00Z"


@pytest.fixture
def workbook(tmp_path):
    def write(far_cell="", **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        if far_cell:
            book.active[far_cell] = 1
        book.save(tmp_path / "lab.xlsx")
        return tmp_path / "lab.xlsx"

    return write


def test_a_lab_sheet_as_people_keep_it(tags, workbook):
    rows = [
        [],
        [None, "Daily results"],
        [None, "Date", "Time", "Feed", None, "Product"],
        [None, None, None, "pH", "Solids", "Solids"],
        [None, date(2024, 1, 15), time(8), 7.125, "12,5", "#DIV/0!"],
        [None, None, time(9), "-", 13, 45.2],
        [None, "Mean", None, 7.125, 12.75, 45.2],
    ]
    assert tags(workbook(Notes=[["Printed", AT8]], Data=rows, Empty=[])) == {
        "Feed pH": [(A, 7.125), (B, None)],
        "Feed Solids": [(A, 12.5), (B, 13)],
        "Product Solids": [(A, None), (B, 45.2)],
    }


def test_sheets_continue_a_tag_unless_they_cover_the_same_time(tags, workbook):
    early, late = [["time", "T1"], [AT8, 1]], [["time", "T1"], [AT9, 2]]
    assert tags(workbook(Jan=early, Feb=late)) == {"T1": [(A, 1), (B, 2)]}
    assert list(tags(workbook(North=early, South=early))) == ["T1 (North)", "T1 (South)"]
    assert tags(workbook(Jan=early, Feb=late), sheet="feb") == {"T1": [(B, 2)]}
    with pytest.raises(UserError, match="choose from 'Jan'"):
        tags(workbook(Jan=early), sheet="Mar")


def test_text_that_is_named_as_a_workbook_is_read_as_text(tags, save):
    assert tags(save(f"time\tT1\n{A}\t1\n", "export.xls")) == {"T1": [(A, 1)]}


def test_a_cut_off_workbook_is_refused(tags, workbook):
    path = workbook(Data=[["time", "T1"], [AT8, 1]])
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(UserError, match="not a workbook that can be opened"):
        tags(path)


def test_a_far_off_cell_is_refused_before_it_takes_the_memory(tags, workbook):
    with pytest.raises(UserError, match="a cell far outside its table"):
        tags(workbook(far_cell="XFD1048576", Data=[["time", "T1"], [AT8, 1]]))


def test_a_workbook_that_unpacks_past_the_limit_is_refused(tags, workbook):
    path = workbook(Data=[["time", "T1"], [AT8, 1]])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive, archive.open("pad", "w") as pad:
        for _ in range(251):
            pad.write(bytes(1_000_000))
    with pytest.raises(UserError, match="250,000,000 bytes"):
        tags(path)


def test_a_sheet_of_statistics_is_not_more_tags(tags, workbook):
    statistics = [["Series", "Avg", "Min", "Max", "End"], ["T1", 1.5, 1, 2, AT9], ["F1", 3, 3, 3, AT9]]
    path = workbook(Report=statistics, Grid=[["time", "T1"], [AT8, 1], [AT9, 2]])
    assert tags(path) == {"T1": [(A, 1), (B, 2)]}


def rewritten(path, cells, shared=""):
    """The workbook with these cells as its only row."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    parts["xl/worksheets/sheet1.xml"] = f"<worksheet><sheetData><row>{cells}</row></sheetData></worksheet>"
    parts["xl/sharedStrings.xml"] = f"<sst><si><t>{shared}</t></si></sst>"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("read", [read_assays, read_assays_apart])
@pytest.mark.parametrize(
    ("cells", "shared"),
    [
        ('<c t="s"><v>0</v></c>' * 8000, "x" * 1_000_000),
        ('<c t="n" r="A1"><v>1</v></c><c t="n" r="ALL99000"><v>1</v></c>', ""),
    ],
    ids=["one long string in every cell", "a far-off cell"],
)
def test_a_small_workbook_that_asks_for_gigabytes_is_refused_and_the_next_is_read(workbook, read, cells, shared):
    table = [["time", "Solids"], [AT8, 1]]
    with pytest.raises(UserError, match=r"lab.xlsx: .* more than 40\d MB of memory"):
        read([rewritten(workbook(Data=table), cells, shared)], ReadOptions())
    assert read([workbook(Data=table)], ReadOptions()).results[0].value == 1
