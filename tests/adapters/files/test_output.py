import csv
import io

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from softsensor.adapters.files import ReadOptions, read_assays, read_tags, write_csv
from softsensor.cli.commands.commission.read import app
from softsensor.errors import UserError


def test_text_never_becomes_a_formula_and_numbers_stay_numbers():
    out = io.StringIO()
    write_csv(out, ["=a"], [["=1+1", " @x", "-a", "\t+1", "a\r=b", "a;=b", -1.5, np.float64(2.5), np.nan, None, "ok"]])
    assert list(csv.reader(io.StringIO(out.getvalue(), newline=""))) == [
        ["'=a"],
        ["'=1+1", "' @x", "'-a", "'\t'+1", "a\r=b", "a;'=b", "-1.5", "2.5", "", "", "ok"],
    ]


def test_read_prints_utc_rows_and_its_summary_apart(save):
    path = save("Zeit;T1;F1\n02/01/2024 09:00;-81,5;Bad\n02/01/2024 08:00;80;\n")
    shown = CliRunner().invoke(app, [str(path), "--timezone", "Europe/Berlin", "--day-first"])
    assert shown.stdout.splitlines() == [
        "time,tag,value",
        "2024-01-02T07:00:00Z,T1,80.0",
        "2024-01-02T08:00:00Z,T1,-81.5",
        "2024-01-02T08:00:00Z,F1,",
    ]
    assert "2 rows used, 0 skipped" in shown.stderr


def test_read_shows_assays_in_a_form_that_reads_back_the_same(save):
    first = CliRunner().invoke(
        app, [str(save("Sample ID,time,x\nS1,2024-01-15,1.5\n")), "--assays", "--turnaround", "2h"]
    )
    assert first.stdout.splitlines()[1] == "2024-01-15T00:00:00Z,2024-01-15T02:00:00Z,1.5,S1"
    assert CliRunner().invoke(app, [str(save(first.stdout)), "--assays"]).stdout == first.stdout


def test_a_command_names_the_option_that_answers_a_question(save):
    shown = CliRunner().invoke(app, [str(save("time,T1\n01/02/2024,1\n"))])
    assert str(shown.exception).endswith("Which is it? Give --day-first or --month-first")


NAMES = "time;Date;value;tag;quality;reported;T1;T1 status;unit;sample;name;hour;ms;"
CELLS = (
    "2024-03-31 02:30;2024-10-27 02:30;13/01/24;2024-01-15;08:00;45306;1705305600;1;0;192;1.5;1e999;1,234;2 kW;"
    'Bad;Good;<1;A;B;; ;²;٣;";99/99/9999;time;value'
)


@settings(max_examples=300, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.sampled_from(NAMES.split(";")), max_size=5),
    st.lists(st.lists(st.sampled_from(CELLS.split(";")), min_size=2, max_size=5), max_size=6),
)
def test_any_table_is_read_in_order_or_refused_in_words(save, header, rows):
    path, options = save("\n".join(";".join(row) for row in [header, *rows])), ReadOptions("Europe/Berlin")
    try:
        series, results = read_tags([path], options).series, read_assays([path], options).results
    except UserError:
        return
    assert all((np.diff(tag.times) > 0).all() and len(tag.times) == len(tag.values) > 0 for tag in series.values())
    assert all(result.drawn_at <= result.reported_at and np.isfinite(result.value) for result in results)
