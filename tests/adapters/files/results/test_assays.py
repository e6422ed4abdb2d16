import pytest

from softsensor.adapters.files import AmbiguousFile, ReadOptions, match_columns, read_assays
from softsensor.core.records import LabResult
from softsensor.errors import UserError

HOUR = 3600
DRAW = 1705305600  # 2024-01-15 08:00 UTC
AT8, AT9, AT10, AT12 = (f"2024-01-15 {hour:02}:00" for hour in (8, 9, 10, 12))


@pytest.fixture
def lab(save):
    return lambda text, column="", hint="", **options: read_assays([save(text)], ReadOptions(**options), column, hint)


@pytest.mark.parametrize(
    "text",
    [
        f"sampled_at,reported_at,value\n{AT8},{AT10},45.2\n",
        f"value,reported_at,sampled_at\n45.2,{AT10},{AT8}\n",
        f"sampled_at,value,reported_at\n{AT8},45.2,{AT10}\n",
        f"sampled_at,reported_at,value\n{DRAW},{DRAW + 2 * HOUR},45.2\n",
        f"Date received,Date sampled,Date analysed,Date approved,Result,Analyst\n{AT9},{AT8},{AT9},{AT10},45.2,lab\n",
        "Sample date,Sample time,Report date,Report time,Solids %\n15/01/2024,08:00,15/01/2024,10:00,45.2\n",
        "Date,Sampled,Reported,Solids\n15/01/2024,08:00,10:00,45.2\n",
        f"序号,取样时间,报告时间,浓度,备注\n1,{AT8},{AT10},45.2,正常\n",
        f"№ п/п;Дата отбора;Время отбора;Дата выдачи результата;Плотность\n1;15.01.2024;8:00;{AT10};45,2\n",
        f"Sampled,Reported,Solids,Low limit,High limit,Status\n{AT8},{AT10},45.2,40,45,Fail\n",
        f"Sampled,Reported,Component,Result,Units,Min,Max\n{AT8},{AT10},Solids,45.2,%,40,50\n",
    ],
)
def test_lab_layouts(lab, text):
    assert lab(text).results == [LabResult(DRAW, 45.2, DRAW + 2 * HOUR)]


def test_time_columns_can_be_named(lab):
    found = lab(f"B,A,x\n{AT10},{AT8},45.2\n", time_column="a", reported_column="b")
    assert found.results == [LabResult(DRAW, 45.2, DRAW + 2 * HOUR)]


def test_a_second_time_of_unknown_meaning_is_taken_as_the_report(lab):
    assert lab(f"B,A,x\n{AT12},{AT8},45.2\n", turnaround=60).results == [LabResult(DRAW, 45.2, DRAW + 4 * HOUR)]


@pytest.mark.parametrize("text", [f"time,value\n{AT8},1\n", f"sampled_at,reported_at,value\n{AT8},,1\n"])
def test_no_report_time_gets_the_stated_turnaround(lab, text):
    assert lab(text).results[0].reported_at == DRAW + 4 * HOUR
    found = lab(text, turnaround=1800)
    assert found.results[0].reported_at == DRAW + 1800
    assert "30min after its draw" in str(found.summary)


def test_a_report_date_alone_never_looks_ahead(lab):
    assert lab(f"sampled,report date,value\n{AT8},2024-01-15,1\n").results[0].reported_at == DRAW + 16 * HOUR


def test_each_skipped_row_has_its_reason(lab):
    found = lab(
        f"sampled_at,reported_at,value,status\n{AT8},{AT12},<0.1,\n{AT9},{AT12},-,\n{AT10},{AT8},2,\n"
        f"{AT10},{AT12},3,Rejected\n{AT12},{AT12},4,Approved\n{AT12},{AT12},4,Approved\n"
    )
    assert [result.value for result in found.results] == [4]
    assert (found.summary.rows_used, len(found.summary.skipped), found.summary.rows_skipped) == (1, 5, 5)
    assert "a limit, not a measured value, such as '<0.1'" in str(found.summary)


def test_the_result_reported_last_is_the_correction(lab):
    found = lab(f"sampled_at,reported_at,value\n{AT8},{AT12},2\n{AT8},{AT10},1\n")
    assert found.results == [LabResult(DRAW, 2, DRAW + 4 * HOUR)]
    assert "corrected" in str(found.summary)


@pytest.mark.parametrize("name", ["Sample ID", "Sample", "样品编号", "Номер пробы"])
def test_sample_ids_stay_as_written(lab, name):
    assert [r.sample_id for r in lab(f"{name},time,x\n007,{AT8},1\n0012,{AT9},2\n").results] == ["007", "0012"]


@pytest.mark.parametrize(
    "text",
    [f"time,pH,Solids (%)\n{AT8},7,45.2\n", f"time,Analysis,Result\n{AT8},pH,7\n{AT8},Solids.,45.2\n"],
)
def test_one_result_among_several(lab, text):
    assert lab(text, column="SOLIDS").results[0].value == lab(text, hint="solids").results[0].value == 45.2
    for unclear in ({}, {"hint": "Lout"}, {"column": "Lout"}):
        with pytest.raises(AmbiguousFile) as asked:
            lab(text, **unclear)
        assert asked.value.setting == "column"
        assert [value[:6] for _, value in asked.value.choices] == ["pH", "Solids"]


def test_the_result_is_named_with_its_unit(lab):
    found = lab(f"time,Solids (g/L)\n{AT8},1\n", hint="Lout")
    assert (found.column, found.unit) == ("Solids (g/L)", "g/L")
    assert str(found.summary).startswith("1 row used")


def test_a_file_without_the_named_column_is_refused(lab):
    with pytest.raises(AmbiguousFile, match="no result is named 'Lout'"):
        lab(f"time,Density\n{AT8},1\n", column="Lout")
    with pytest.raises(UserError, match="no result is named 'Solids'"):
        lab(f"time,Analysis,Result\n{AT8},pH,7\n", column="Solids")


def test_results_are_brought_to_one_unit_or_skipped(lab):
    rows = zip((AT8, AT9, AT10, AT12), ("2,g/L", "3,G/l", "2500,mg/L", "1,%"), strict=True)
    found = lab("time,result,unit\n2024-01-14,1,g/L\n" + "".join(f"{at},{cells}\n" for at, cells in rows))
    assert ([result.value for result in found.results], found.summary.rows_skipped) == ([1, 2, 3, 2.5], 1)


def test_files_of_different_analyses_are_not_merged(save):
    files = [save(f"time,{name}\n{AT8},1\n", f"{name}.csv") for name in ("Solids", "pH")]
    with pytest.raises(UserError, match="another file's is 'Solids'"):
        read_assays(files, ReadOptions())


def test_sampling_points_are_never_mixed(lab):
    text = f"time,Sample point,Solids\n{AT8},Feed,15\n{AT9},Product,45\n"
    with pytest.raises(AmbiguousFile) as asked:
        lab(text, column="Solids")
    assert [value for _, value in asked.value.choices] == ["Solids (Feed)", "Solids (Product)"]
    assert [result.value for result in lab(text, column="solids (product)").results] == [45]


def test_inputs_find_their_columns():
    found = match_columns(
        {"t1": "", "F1": "fic 101", "L": "", "P1": "", "S": ""},
        ["T1 (°C)", r"\\PI\P1.PV", "P11", "S,ppm", "FIC_101", "l", "L"],
    )
    assert found == {"t1": "T1 (°C)", "F1": "FIC_101", "L": "L", "P1": r"\\PI\P1.PV", "S": "S,ppm"}
    with pytest.raises(UserError, match=r"no column is named 'T2', 'x'\. The files have 'T1'"):
        match_columns({"T2": "", "F": "x"}, ["T1"])


@pytest.mark.parametrize(
    ("usual", "other", "value"),
    [
        ("mg/L", "ug/l", 0.35),
        ("MG/L", "UG/L", 0.35),
        ("mg/l", "µg/L", 0.35),
        ("g/L", "kg/m³", 350),
        ("г/л", "мг/дм3", 0.35),
    ],
)
def test_units_are_converted_however_they_are_spelt(lab, usual, other, value):
    found = lab(f"time,result,unit\n{AT8},1,{usual}\n{AT9},2,{usual}\n{AT10},350,{other}\n")
    assert ([result.value for result in found.results], found.unit) == ([1, 2, value], usual)


def test_batches_of_one_time_are_samples_and_not_corrections(lab):
    rows = "".join(f"{100 + row},{AT8},{row}.5\n" for row in range(6))
    assert [result.sample_id for result in lab("Batch ID,time,x\n" + rows).results] == [f"10{row}" for row in range(6)]
    with pytest.raises(AmbiguousFile, match=r"5 of the 6 values .* Sample ID"):
        lab("Row,time,x\n" + rows)
    assert [result.value for result in lab("Row,time,x\n" + rows, keep_last=True).results] == [5.5]


def test_a_report_time_that_was_filled_in_is_marked(lab):
    found = lab(f"sampled_at,reported_at,value\n{AT8},,1\n{AT9},{AT12},2\n")
    assert [result.report_is_assumed for result in found.results] == [True, False]
