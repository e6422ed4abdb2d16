import json
import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from softsensor.adapters.influx import reading
from softsensor.adapters.influx.diagnosis import diagnose_assays
from softsensor.adapters.influx.reading import read_assays, read_series
from softsensor.adapters.influx.settings import InfluxAssays
from softsensor.core.records import LabResult
from softsensor.errors import UserError
from tests.support.scripted_influx import scripted_influx

DAY = 86400


def test_history_comes_in_pages_and_each_field_has_its_own_times(influx, monkeypatch):
    monkeypatch.setattr(reading, "PAGE", 7)
    influx.write("\n".join(f"plant,host={'old' if k < 20 else 'new'} T1={k} {k}001" for k in range(50)))
    influx.write('plant on=true,F1="1.5",n=3i 2000\nplant F1="I/O Timeout" 3000')
    found = read_series(influx.settings(), "plant", ["T1", "F1", "on", "n"], {}, 1.001, 48.001)
    assert_array_equal(found["T1"].values, range(1, 49))
    assert found["T1"].times.tolist() == [float(f"{k}.001") for k in range(1, 49)]
    assert_array_equal([found["F1"].times, found["F1"].values], [[2, 3], [1.5, np.nan]])
    assert (found["on"].values.tolist(), found["n"].values.tolist()) == ([1], [3])


def test_names_stay_names(influx):
    influx.write('a\\ b,who=o\'neil\\x 温度\\ \\"1=1 1000\na\\ b,who=other 温度\\ \\"1=2 1000')
    settings, field = influx.settings(), '温度 "1'
    assert read_series(settings, "a b", [field], {"who": "o'neil\\x"}, 0, 9)[field].values.tolist() == [1]
    with pytest.raises(UserError, match="no point"):
        read_series(settings, "a b", [field], {"who": "x' OR '1' = '1"}, 0, 9)


def test_mistakes_are_named_rather_than_misread(influx, monkeypatch):
    influx.write("p,line=A T1=1 1000\np,line=B T1=2 1500\np,line=A T1=1 2000")
    with pytest.raises(UserError, match="line=A or line=B"):
        read_series(influx.settings(), "p", ["T1"], {}, 0, 9)
    with pytest.raises(UserError, match="letter case"):
        read_series(influx.settings(), "p", ["t1"], {}, 0, 9)
    with pytest.raises(UserError, match="database not found"):
        read_series(influx.settings(bucket="typo"), "p", ["T1"], {}, 0, 9)
    monkeypatch.setattr(reading, "MAX_POINTS", 2)
    assert len(read_series(influx.settings(), "p", ["T1"], {"line": "A"}, 0, 9)["T1"].times) == 2
    influx.write("p,line=A T1=1 3000")
    with pytest.raises(UserError, match="shorter"):
        read_series(influx.settings(), "p", ["T1"], {"line": "A"}, 0, 9)


def test_a_poll_sees_late_and_corrected_results_of_its_own_sample_point(influx):
    influx.query("CREATE DATABASE lims")
    lab = InfluxAssays(measurement="lab", tags={"point": "out"}, bucket="lims", look_back="100s")
    assert diagnose_assays(influx.settings(), lab, 200).outcome == "warning"
    influx.write("lab,point=out value=40 50000\nlab,point=out value=41 150000\nlab,point=in value=9 150000", "lims")
    assert read_assays(influx.settings(), lab, 200) == [LabResult(150, 41)]
    influx.write("lab,point=out value=42 150000\nlab,point=out value=43 120000", "lims")
    assert read_assays(influx.settings(), lab, 200) == [LabResult(120, 43), LabResult(150, 42)]
    unfiltered = diagnose_assays(influx.settings(), lab.model_copy(update={"tags": {}}), 200)
    assert (unfiltered.outcome, "two values" in unfiltered.detail) == ("failed", True)


def with_file_limit(influx, hours, refusal):
    """The real server behind InfluxDB 3 Core's rule: a query may span only so long, whatever its LIMIT."""

    def query(parameters):
        first, last = (int(time) for time in re.findall(r"time [<>]= (-?\d+)", parameters["q"]))
        return refusal if last - first > hours * 3600e9 else (200, influx.request("/query", **parameters))

    return scripted_influx(query=query)


REFUSALS = [
    (500, "Error while planning query: External error: Query would exceed file limit of 432 parquet files."),
    (200, json.dumps({"results": [{"error": "Query would scan 1008 Parquet files, exceeding the file limit."}]})),
]


@pytest.mark.parametrize("refusal", REFUSALS, ids=["status", "result"])
def test_a_period_that_is_too_long_for_influxdb_3_core_is_read_in_parts(influx, monkeypatch, refusal):
    monkeypatch.setattr(reading, "PAGE", 20)
    influx.write("\n".join(f"p,line=A T1={hour} {hour * 3600_000}" for hour in range(16 * 24 + 1)))
    with with_file_limit(influx, 72, refusal) as core:
        assert_array_equal(read_series(core.settings, "p", ["T1"], {}, 0, 16 * DAY)["T1"].values, range(16 * 24 + 1))
        assert len(read_assays(core.settings, InfluxAssays(measurement="p", field="T1"), 16 * DAY)) == 7 * 24 + 1
        influx.write(f"p,line=B T1=0 {4 * DAY * 1000 + 5}")
        with pytest.raises(UserError, match="side by side"):
            read_series(core.settings, "p", ["T1"], {}, 0, 16 * DAY)
    with with_file_limit(influx, 0, refusal) as core, pytest.raises(UserError, match="--query-file-limit"):
        read_series(core.settings, "p", ["T1"], {}, 0, 16 * DAY)
