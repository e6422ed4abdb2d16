import subprocess
import sys
import time
from functools import partial

import pytest

from softsensor.adapters.files import AmbiguousFile, ReadOptions, read_assays_apart
from softsensor.adapters.files.child import Child
from softsensor.errors import UserError


@pytest.mark.parametrize(
    ("job", "seconds", "limit"), [(partial(time.sleep, 100), 1, "1 s"), (partial(bytes, 10**9), 100, "300 MB")]
)
def test_a_job_past_its_cap_is_refused_and_the_next_one_runs(job, seconds, limit):
    child = Child()
    with pytest.raises(UserError, match=f"more than {limit}"):
        child.call(job, 300, seconds)
    assert child.call(partial(abs, -1), 300, 100) == 1
    child.close()


def test_a_question_comes_back_whole(save):
    with pytest.raises(AmbiguousFile) as asked:
        read_assays_apart([save("time,value\n01/02/2024,1\n")], ReadOptions())
    assert asked.value.question.startswith("export.csv: the date 01/02/2024")
    assert (asked.value.setting, asked.value.choices) == ("day_first", [("Day first", True), ("Month first", False)])


def test_the_caller_loads_no_parser(save):
    code = (
        "import pathlib, sys; from softsensor.adapters.files import ReadOptions, read_assays_apart;"
        "found = read_assays_apart([pathlib.Path(sys.argv[1])], ReadOptions());"
        "print(found.results[0].value, {'chardet', 'pandas', 'pyarrow', 'python_calamine'} & set(sys.modules))"
    )
    path = save("time,value\n2024-01-15,1.5\n")
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True) == "1.5 set()\n"
