import sqlite3
import sys
from contextlib import closing
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from pydantic import ValidationError

from softsensor.adapters.lims import database
from softsensor.adapters.lims.diagnosis import diagnose_lims
from softsensor.adapters.lims.reading import read_recent, read_results
from softsensor.adapters.lims.settings import SqlAssays
from softsensor.core.records import LabResult
from softsensor.errors import UserError
from tests.support.postgres import PASSWORD, PostgreSQL
from tests.support.servers import free_port, wait_until

BERLIN = ZoneInfo("Europe/Berlin")
QUERY = """
    SELECT drawn AS drawn_at, result AS "VALUE", approved AS reported_at, id AS sample_id -- the lab's; 100%
    FROM results WHERE point = :point AND drawn BETWEEN :start AND :end;
"""


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


NOW = utc("2024-10-28 12:00")


@pytest.fixture(scope="module")
def server():
    with PostgreSQL() as server:
        yield server


def lab_with(server, *rows, time_type="timestamp", value_type="text", **changes):
    """Each row is the draw time and result, and optionally the report time, sample id and sampling point."""
    server.execute(
        "DROP TABLE IF EXISTS results; CREATE TABLE results"
        f" (drawn {time_type}, result {value_type}, approved {time_type}, id int, point text DEFAULT 'outlet')"
    )
    for row in rows:
        server.execute(f"INSERT INTO results VALUES ({', '.join(['%s'] * len(row))})", *row)
    return SqlAssays(**server.table(QUERY, parameters={"point": "outlet"}) | changes)


def asking(server, query, **changes):
    return SqlAssays(**server.table(query, **changes))


def test_a_poll_sees_new_late_and_corrected_results_of_its_own_point(server):
    rows = (
        ("2024-10-28 09:00", "41.5", "2024-10-28 10:00", 7),
        ("2024-10-28 05:00", None, None, 6),
        ("2024-10-28 09:00", "9", None, 8, "inlet"),
        ("2024-10-21 13:59", "40", None, 1),
    )
    lims = lab_with(server, *rows, value_type="numeric")
    found = read_recent(lims, BERLIN, NOW)
    assert (found.results, found.unusable) == ([LabResult(NOW - 4 * 3600, 41.5, NOW - 3 * 3600, "7")], [])
    server.execute("UPDATE results SET result = 36 + id")
    assert [result.value for result in read_recent(lims, BERLIN, NOW).results] == [42, 43]


@pytest.mark.parametrize(
    ("time_type", "written", "timezone"),
    [
        ("timestamp", "2024-07-01 14:00", ""),
        ("timestamp", "2024-07-01 12:00", "UTC"),
        ("timestamptz", "2024-07-01 20:00+08", ""),
        ("timestamptz", "2024-07-01 12:00Z", "Pacific/Auckland"),
    ],
)
def test_the_period_is_exact_whatever_zone_the_database_keeps(server, time_type, written, timezone):
    lims, at = lab_with(server, (written, "1"), time_type=time_type, timezone=timezone), utc("2024-07-01 12:00")
    assert read_results(lims, BERLIN, at, at).results == [LabResult(at, 1)]
    assert read_results(lims, BERLIN, at + 1, at + 9).results == []


def test_rows_that_cannot_be_used_are_named_and_the_others_count(server):
    values = [" 12.5 ", "12,5", "1.25E1", "", "<0.1", "1,250", "NaN", "1e999"]
    rows = [(f"2024-10-26 0{hour}:00", value) for hour, value in enumerate(values)]
    found = read_recent(lab_with(server, *rows, ("2024-10-27 02:30", "5")), BERLIN, NOW)
    assert [result.value for result in found.results] == [12.5] * 3
    causes = ["'<0.1'", "'1,250'", "'NaN'", "'1e999'", "clock change"]
    assert [cause in said for cause, said in zip(causes, found.unusable, strict=True)] == [True] * 5
    [said] = read_recent(lab_with(server, ("2024-10-26", "5"), time_type="date"), BERLIN, NOW).unusable
    assert "time of day" in said


def test_of_two_rows_for_a_sample_the_later_report_counts_and_a_tie_is_left_out(server):
    corrected = [("2024-10-26 08:00", value, f"2024-10-26 {hour}:00") for value, hour in (("2", 11), ("1", 10))]
    found = read_recent(lab_with(server, *corrected, ("2024-10-26 09:00", "3"), ("2024-10-26 09:00", "4")), BERLIN, NOW)
    assert [result.value for result in found.results] == [2]
    assert "values differ" in found.unusable[0]


def test_a_parameter_stays_text(server):
    point = "x' OR '1' = '1"
    lims = lab_with(server, ("2024-10-26 08:00", "1"), ("2024-10-26 09:00", "2", None, 2, point))
    found = read_recent(lims.model_copy(update={"parameters": {"point": point}}), BERLIN, NOW)
    assert [result.value for result in found.results] == [2]


def test_a_query_cannot_write_even_if_the_user_may(server):
    lab_with(server, ("2024-10-26 08:00", "1"))
    server.execute("CREATE SEQUENCE ids")
    for query in (
        "WITH gone AS (DELETE FROM results WHERE drawn > :start RETURNING *) SELECT * FROM gone",
        "SELECT drawn AS drawn_at, nextval('ids') AS value FROM results WHERE drawn > :start",
    ):
        with pytest.raises(UserError, match="refused the query"):
            read_recent(asking(server, query), BERLIN, NOW)
    assert server.execute("SELECT count(*), nextval('ids') FROM results") == [(1, 1)]


def test_too_many_rows_are_refused_without_fetching_them_all(server, monkeypatch):
    monkeypatch.setattr(database, "MAX_ROWS", 50)
    endless = "SELECT :start AS drawn_at, generate_series(1, 1e15) AS value"
    with pytest.raises(UserError, match="over 50 rows"):
        read_recent(asking(server, endless), BERLIN, NOW)


def test_a_slow_query_is_given_up_and_stops_on_the_server(server):
    with pytest.raises(UserError, match=r"no answer in 0\.5 s"):
        read_recent(asking(server, "SELECT :start AS drawn_at, pg_sleep(999) AS value", timeout=0.5), BERLIN, NOW)
    wait_until(lambda: not server.execute("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))


def test_a_frozen_or_restarted_server_is_waited_out(server):
    lims = lab_with(server, ("2024-10-26 08:00", "1"))
    server.freeze()
    for _ in range(6):
        with pytest.raises(UserError, match="no answer"):
            read_recent(lims.model_copy(update={"timeout": 0.05}), BERLIN, NOW)
    assert len(database._hanging[lims.url]) <= 3
    server.restart()
    wait_until(lambda: next(diagnose_lims("L", lims, BERLIN, NOW)).outcome == "ok")


def test_diagnosis_names_each_fault_and_never_the_password(server, tmp_path):
    lims = lab_with(server, ("2024-10-28 12:00", "41.5"))
    [finding] = diagnose_lims("L", lims, BERLIN, NOW)
    assert (finding.outcome, finding.detail) == (
        "ok",
        "1 results in the last 7 d; the latest is 41.5, drawn 60 min ago",
    )
    (tmp_path / "wrong").write_text("swordfish")
    for change, outcome, detail, remedy in [
        ({"password_file": tmp_path / "wrong"}, "failed", "authentication failed", "the password"),
        ({"url": f"postgresql://lab@127.0.0.1:{free_port()}/postgres"}, "failed", "refused", "network"),
        ({"url": server.url.replace("postgresql", "mssql+pymssql")}, "failed", "pymssql", "install it"),
        ({"url": server.url.replace("postgresql", "postgres")}, "failed", "not a URL", "postgresql://"),
        ({"query": QUERY.replace("results", "resutls")}, "failed", "resutls", "correct query"),
        ({"query": QUERY.replace("sample_id", "sampleid")}, "failed", "sampleid", "use AS"),
        ({"parameters": {"point": "Outlet"}}, "warning", "no result", "parameters"),
        ({"timezone": "America/New_York"}, "warning", "4 h in the future", "timezone"),
    ]:
        [finding] = diagnose_lims("L", lims.model_copy(update=change), BERLIN, NOW)
        assert (finding.outcome, detail in finding.detail, remedy in finding.remedy) == (outcome, True, True), finding
        assert not [secret for secret in (PASSWORD, "swordfish") if secret in str(finding)]


def test_without_the_extra_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "sqlalchemy", None)
    with pytest.raises(UserError, match="extra `sql`"):
        read_recent(SqlAssays(url="sqlite:///lab.db", query="SELECT :start"), BERLIN, NOW)


def test_a_lab_may_keep_its_results_in_an_sqlite_file_and_a_wrong_path_creates_none(tmp_path):
    with closing(sqlite3.connect(tmp_path / "lab #1.db")) as db:
        db.execute("CREATE TABLE r AS SELECT '2024-10-28T09:00:00' AS drawn_at, 5 AS value")
    query = "SELECT * FROM r WHERE drawn_at >= :start"
    found = read_recent(SqlAssays(url=f"sqlite:///{tmp_path}/lab #1.db", query=query), BERLIN, NOW)
    assert found.results == [LabResult(NOW - 4 * 3600, 5)]
    with pytest.raises(UserError, match="unable to open"):
        read_recent(SqlAssays(url=f"sqlite:///{tmp_path}/typo.db", query=query), BERLIN, NOW)
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"url": "lims:5432"}, "not a database URL"),
        ({"url": "postgresql://me:se/cr@t@lims/db"}, "holds a password"),
        ({"url": "postgresql://me@lims/db?password=secret"}, "holds a password"),
        ({"url": "mssql+pyodbc:///?odbc_connect=UID%3Dme%3BPWD%3Dsecret"}, "holds a password"),
        ({"query": "DELETE FROM results WHERE drawn < :start"}, "only read"),
        ({"query": "SELECT :start; COMMIT; DROP TABLE results"}, "only read"),
        ({"query": "SELECT * FROM results"}, "whole table"),
        ({"query": "SELECT :start, :point, drawn::date"}, "no value for :point"),
        ({"query": "SELECT :start, ':point'", "parameters": {"point": "a"}}, "no quotes"),
        ({"parameters": {"start": 1}}, "set for each poll"),
        ({"timezone": "Berlin"}, "Berlin"),
    ],
)
def test_unsafe_or_incomplete_settings_are_refused(change, message):
    with pytest.raises(ValidationError, match=message):
        SqlAssays(**{"url": "postgresql://me@lims:5432/db", "query": "SELECT :start"} | change)
