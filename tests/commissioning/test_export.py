import csv
import io
from dataclasses import replace

import pytest

from softsensor.adapters.store.sensor.lab_record import LabRecord
from softsensor.config import load
from softsensor.core.records import AssayOutcome, AuditEntry, LabResult, Status
from softsensor.core.times import iso
from tests.support.command_line import softsensor, write_config
from tests.support.stored import T0, assay, noisy_samples, open_store, sample

SENSORS = {"Lout": {"inputs": {"T1": {}, "F1": {}}}}


@pytest.fixture
def config(tmp_path):
    return write_config(tmp_path, {"sensors": SENSORS})


def exported(*options):
    return list(csv.DictReader(io.StringIO(softsensor("export", *options).out)))


def test_predictions_come_back_exactly_while_the_store_is_in_use(tmp_path, config):
    samples = noisy_samples(5000)
    with open_store(tmp_path / "state", simulated=True) as store:
        store.lock()
        store.samples.append(samples)
        store.samples.maintain(T0 + 25_000)
        store.samples.append([sample(T0 + 25_000.25, None, status=Status.BAD, reason="=T1, is bad")])
        *rows, last = exported("predictions", "--config", config, "--from", iso(T0 + 50))
    assert [float(row["value"]) for row in rows] == [one.prediction.value for one in samples[10:]]
    expected = {"time": iso(T0 + 25_000.25), "value": "", "status": "bad", "reason": "'=T1, is bad"}
    assert last.items() >= (expected | {"ok_for_control": "0", "origin": "simulated"}).items()


def test_exported_assays_import_again_whatever_the_labs_own_files_need(tmp_path, config):
    assays = [assay(n, T0 + 3600 * n, round(n + 0.125, 3), sample_id=f"S-{n}") for n in range(1, 7)]
    assays[1] = replace(assays[1], decision="retracted")
    with open_store(tmp_path / "state") as store:
        lab = LabRecord(store.records, "Lout", load(config).sensors["Lout"])
        for one in assays:
            by = AuditEntry(one.reported_at, "test", "Lout", "", "")
            lab.by_hand.enter(LabResult(one.drawn_at, one.value, sample_id=one.sample_id), by)
        lab.by_hand.decide(2, "retracted", by)
        outcomes = {1: AssayOutcome("taken"), 3: AssayOutcome("held", "far off"), 4: AssayOutcome("unused", "a stop")}
        store.records.set_outcomes("Lout", outcomes)
        store.records.retire("Lout", [1])
    file = tmp_path / "assays.csv"
    softsensor("export", "assays", "--config", config, "--output", file)
    lab_files = {"column": "Caustic", "time_column": "Drawn", "decimal_comma": True}
    document = {"state_dir": "other", "sensors": {"Lout": SENSORS["Lout"] | {"lab_files": lab_files}}}
    softsensor("import", "--config", write_config(tmp_path, document, "other.toml"), "--assays", file)
    with open_store(tmp_path / "other") as store:
        again = [replace(one, id=0, source="hand") for one in store.records.assays("Lout")]
    assert again == [replace(one, id=0) for one in assays if one.decision == "none"]
    counts = softsensor("import", "--config", config, "--assays", file, "--json").json()["Lout"]["assays"]
    assert counts == {"new": 0, "corrected": 0, "unchanged": 5, "refused": 0}


def test_no_store_is_made_and_no_file_is_overwritten(tmp_path, config):
    assert "holds no store" in softsensor("export", "assays", "--config", config, code=1).err
    assert not (tmp_path / "state").exists()
    (tmp_path / "lab.csv").write_text("the lab's own")
    assert "exists" in softsensor("export", "assays", "--config", config, "-o", tmp_path / "lab.csv", code=1).err
    assert (tmp_path / "lab.csv").read_text() == "the lab's own"


def test_a_time_ago_follows_the_clock_of_a_simulated_store(tmp_path, config):
    with open_store(tmp_path / "state", simulated=True) as store:
        store.samples.append([sample(T0 + 600 * number, 1.0) for number in range(20)])
    rows = exported("predictions", "--config", config, "--from", "1h ago")
    assert [row["time"][:19] for row in rows] == [iso(T0 + 600 * number)[:19] for number in range(13, 20)]
