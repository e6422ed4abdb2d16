import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from softsensor.adapters.store import reserve
from softsensor.adapters.store.records.records import Activation, Token
from softsensor.core.records import AssayOutcome, AuditEntry, PlantEvent, Window
from softsensor.errors import UserError
from tests.support.stored import T0, assay, model, open_store


def test_an_assay_is_listed_once_by_its_latest_revision(store):
    records = store.records
    first, other = assay(1, T0), assay(2, T0 + 100)
    corrected = replace(first, drawn_at=T0 + 200, value=51.0, decision="corrected")
    for at, revision in enumerate([first, other, corrected]):
        records.add_assay("Lout", revision, at, "lab")
    records.add_assay("other", assay(7), 3, "lab")

    assert records.assays("Lout") == [other, corrected]
    assert records.assays("Lout", T0, T0 + 100) == [other]
    assert [(r.assay, r.at, r.who) for r in records.revisions("Lout", 1)] == [(first, 0, "lab"), (corrected, 2, "lab")]
    assert (records.assay("Lout", 1), records.assay("Lout", 7)) == (corrected, None)
    assert records.assay("Lout", 10**30) is records.model("Lout", 10**30) is None
    assert (records.next_assay_id("Lout"), records.next_assay_id("new")) == (3, 1)


def test_a_retired_assay_keeps_its_exact_window(store):
    records, cells = store.records, np.array([[1 / 3, np.nan], [-0.0, 1e300]])
    records.add_assay("Lout", assay(), T0, "lab")
    records.set_window("Lout", 1, Window(("T1", "温度"), 60.0, cells))
    records.set_outcomes("Lout", {1: AssayOutcome("held", "far off")})
    records.retire("Lout", [1])

    assert (records.assays("Lout"), records.windows("Lout")) == ([], {})
    assert records.assays("Lout", include_retired=True) == [assay()]
    assert records.outcomes("Lout") == {1: AssayOutcome("held", "far off")}
    records.retire("Lout", [1], retired=False)
    window = records.windows("Lout")[1]
    assert (window.inputs, window.step, window.cells.tobytes()) == (("T1", "温度"), 60.0, cells.tobytes())


def test_models_events_state_audit_and_tokens_read_back(store):
    records, note = store.records, "'; DROP TABLE audit; --"
    entries = [AuditEntry(T0 + k, "eng", sensor, "rollback", "", note) for k, sensor in enumerate(["Lout", "", "Lout"])]
    for version, entry in enumerate(entries, 1):
        records.add_model("Lout", model(version))
        records.add_audit(entry)
    records.add_activation("Lout", T0, 2, "rollback")
    records.put_event("Lout", PlantEvent(1, "cleaning", T0))
    records.put_event("Lout", ended := PlantEvent(1, "cleaning", T0, T0 + 5, note=note))
    records.put_state("Lout", "hold", {"version": 2})
    records.add_token("lab", "lab", "abc")

    assert records.models("Lout", 2) == [model(3).record, model(2).record]
    assert (records.model("Lout", 1), records.model("Lout", 9)) == (model(1).record, None)
    assert records.activations("Lout") == [Activation(T0, 2, "rollback")]
    assert records.events("Lout") == [ended]
    assert (records.get_state("Lout", "hold"), records.get_state("x", "hold")) == ({"version": 2}, None)
    assert records.audit() == entries[::-1]
    assert records.audit("Lout", before=T0 + 2) == records.audit("Lout")[1:] == entries[:1]
    with pytest.raises(UserError, match="exists"):
        records.add_token("lab", "engineer", "def")
    assert records.tokens() == [Token("lab", "lab", "abc")]
    assert [records.remove_token("lab"), records.remove_token("lab")] == [True, False]


def test_a_failed_transaction_is_undone_and_an_inner_one_alone(store):
    records = store.records

    def add_then_fail(id):
        with records.transaction():
            records.add_assay("Lout", assay(id), T0, "lab")
            records.add_audit(AuditEntry(T0, "lab", "Lout", "add", ""))
            raise KeyError

    with pytest.raises(KeyError):
        add_then_fail(1)
    with records.transaction(), ThreadPoolExecutor(1) as elsewhere:
        records.add_assay("Lout", assay(2), T0, "lab")
        with pytest.raises(KeyError):
            add_then_fail(3)
        assert elsewhere.submit(records.assays, "Lout").result() == []
    assert (records.assays("Lout"), records.audit()) == ([assay(2)], [])


def test_writers_side_by_side_never_share_an_id(store):
    def add(records):
        with records.transaction():
            records.add_assay("Lout", assay(records.next_assay_id("Lout")), T0, "lab")

    with open_store(store.state_dir) as second, ThreadPoolExecutor(4) as threads:
        list(threads.map(add, [store.records, second.records] * 20))
    assert [a.id for a in store.records.assays("Lout")] == list(range(1, 41))


def test_only_the_changes_of_others_are_reported_and_once(store):
    with open_store(store.state_dir) as second:
        second.records.add_assay("theirs", assay(), T0, "import")
    store.records.add_assay("ours", assay(), T0, "lab")
    store.records.add_assay("theirs", assay(2), T0, "lab")
    assert [store.records.changed_elsewhere(), store.records.changed_elsewhere()] == [{"theirs"}, set()]


def test_the_reserve_is_drawn_on_a_full_disk_and_refilled_later(store, monkeypatch):
    store.lock()
    file, disk = store.state_dir / reserve.NAME, shutil.disk_usage(store.state_dir)
    whole = file.stat().st_size
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: disk._replace(free=0))
        store.records.put_state("Lout", "hold", True)
    assert 0.9 * whole < file.stat().st_size < whole
    store.samples.maintain(T0)
    assert file.stat().st_size == whole
