import numpy as np
import pandas as pd
import pytest

from softsensor.adapters.files import ReadOptions, read_assays_apart
from softsensor.errors import UserError

A, B = "2024-01-15T08:00:00Z", "2024-01-15T09:00:00Z"
LOCAL = pd.to_datetime(["2024-01-15 09:00", "2024-01-15 10:00"])


@pytest.mark.parametrize("index", [LOCAL, LOCAL.tz_localize("Europe/Berlin").rename("time")])
def test_a_wide_frame_with_its_times_as_the_index(tags, tmp_path, index):
    pd.DataFrame({"T1": [1.234, np.nan], "Pump": [True, False], "Notes": [[1], [2]]}, index).to_parquet(tmp_path / "x")
    found = tags(tmp_path / "x", timezone="Europe/Berlin", decimal_comma=True)
    assert found == {"T1": [(A, 1.234)], "Pump": [(A, 1), (B, 0)]}


def test_a_long_frame_with_categories(tags, tmp_path):
    pd.DataFrame({"tag": pd.Categorical(["T1", "F1"]), "time": [A, B], "value": [1, 2]}).to_parquet(tmp_path / "x")
    assert tags(tmp_path / "x") == {"T1": [(A, 1)], "F1": [(B, 2)]}


def test_the_daemon_reads_parquet_and_refuses_a_damaged_file(tmp_path):
    path = tmp_path / "lab.parquet"
    pd.DataFrame({"time": LOCAL, "Solids": [45.2, 46.0]}).to_parquet(path)
    assert [result.value for result in read_assays_apart([path], ReadOptions()).results] == [45.2, 46.0]
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(UserError, match=r"lab.parquet: it cannot be read"):
        read_assays_apart([path], ReadOptions())
