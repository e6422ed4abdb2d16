import os

import pytest

from softsensor.adapters.files import ReadOptions, WatchFolder
from softsensor.adapters.files.watch import QUIET_SECONDS
from softsensor.errors import UserError

LAB = "time,value\n2024-01-15 08:00,45.25\n2024-01-15 12:00,46.75\n"


class Watcher:
    def __init__(self, folder, column=""):
        self.now = 0.0
        self._watch = WatchFolder(folder, ReadOptions(), column, clock=lambda: self.now)

    def poll(self, after=1.0):
        self.now += after
        return [
            answer if isinstance(answer, UserError) else [result.value for result in answer.results]
            for _, answer in self._watch.poll()
        ]

    def settle(self):
        return self.poll() + self.poll()


@pytest.fixture
def watcher(tmp_path):
    return Watcher(tmp_path)


def test_a_file_is_given_once_when_it_stands_still(watcher, save):
    save(LAB)
    assert [watcher.poll(), watcher.poll(), watcher.poll(), watcher.poll(QUIET_SECONDS)] == [
        [],
        [[45.25, 46.75]],
        [],
        [],
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_cut_at_any_byte_gives_no_wrong_value_and_no_alarm(watcher, tmp_path, encoding):
    whole = LAB.encode(encoding)
    for size in range(len(whole) + 1):
        (tmp_path / "lab.csv").write_bytes(whole[:size])
        (answer,) = watcher.settle()
        assert answer in ([], [45.25], [45.25, 46.75])
    assert answer == [45.25, 46.75]


def test_a_last_line_with_no_line_end_counts_once_the_file_is_quiet(watcher, save):
    save(LAB.rstrip())
    assert watcher.settle() == [[45.25]]
    assert watcher.poll(QUIET_SECONDS) == [[45.25, 46.75]]


@pytest.mark.parametrize(("before", "last"), [(247.6, 248), (101.25, 98), (0.25, 0.3)])
def test_a_short_last_number_counts_once_the_file_is_quiet(watcher, save, before, last):
    save(f"time,value\n2024-01-15 08:00,{before}\n2024-01-15 12:00,{last}")
    assert watcher.settle() + watcher.poll(QUIET_SECONDS) == [[before], [before, last]]


@pytest.mark.parametrize("cut", [3, 5, 9])
def test_a_last_line_that_is_plainly_cut_off_is_reported_and_not_read(watcher, save, cut):
    save(LAB[:-cut])
    values, error = watcher.settle() + watcher.poll(QUIET_SECONDS)
    assert values == [45.25]
    assert "last line looks cut off" in str(error)


def test_a_rewrite_is_seen_even_with_the_same_size_and_time(watcher, save):
    path = save(LAB)
    watcher.settle()
    stat, new = path.stat(), save(LAB.replace("45", "44"), "new.tmp")
    os.utime(new, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    new.replace(path)
    assert watcher.settle() == [[44.25, 46.75]]


def test_a_file_that_grows_at_every_poll_is_still_read(watcher, save):
    answers = []
    for minute in range(5):
        save(LAB + "".join(f"2024-01-16 08:0{row},50\n" for row in range(minute)))
        answers += watcher.poll(QUIET_SECONDS / 2)
    assert answers[0][:2] == [45.25, 46.75]


def test_lock_files_and_other_files_are_left_alone(watcher, save, tmp_path):
    for name in ("~$lab.xlsx", ".~lock.lab.csv#", ".lab.csv", "lab.csv.part", "lab.pdf"):
        save(LAB, name)
    (tmp_path / "old.csv").mkdir()
    assert watcher.settle() == []


def test_a_bad_file_is_reported_once_and_stops_no_other(watcher, save):
    save("time,value\n01/02/2024,1\n", "a.csv")
    save(LAB, "b.CSV")
    error, values = watcher.settle()
    assert ("a.csv" in str(error), values) == (True, [45.25, 46.75])
    assert watcher.poll(QUIET_SECONDS) == []


def test_a_file_with_no_table_is_reported_once_it_is_quiet(watcher, save):
    save("Dear all,\nthe lab is shut.\n")
    assert watcher.settle() == [[]]
    assert "no column of dates" in str(watcher.poll(QUIET_SECONDS)[0])


def test_a_half_written_workbook_is_waited_for(watcher, save):
    save("PK\x03\x04 and no more", "lab.xlsx")
    assert watcher.settle() == []
    assert "not a workbook" in str(watcher.poll(QUIET_SECONDS)[0])


def test_another_analysis_in_the_folder_is_not_taken(tmp_path, save):
    save(LAB.replace("value", "pH"), "a.csv")
    save(LAB.replace("value", "Solids (%)"), "b.csv")
    error, values = Watcher(tmp_path, "solids").settle()
    assert "no result is named 'solids'" in str(error)
    assert "Set lab_files.column to 'pH'" in str(error)
    assert values == [45.25, 46.75]


def test_a_lost_folder_is_reported_once_and_read_when_it_is_back(tmp_path, save):
    watcher = Watcher(tmp_path / "share")
    (error,) = watcher.settle()
    assert "mounted" in str(error)
    (tmp_path / "share").mkdir()
    save(LAB, "share/lab.csv")
    assert watcher.settle() == [[45.25, 46.75]]
