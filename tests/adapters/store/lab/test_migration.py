"""A record of schema 1 becomes claims that add up to the same assays."""

import json
import sqlite3
from contextlib import closing
from math import inf

import pytest

from softsensor.adapters.store.database import RECORDS
from softsensor.core.assays.settlement import settle
from tests.support.lab import Lab, at, row

# Who, assay id, draw time, value, source and decision.
REVISIONS = [
    ("folder", 1, "02:00", 254.0, "folder", "none"),
    ("ann", 1, "02:00", 245.0, "folder", "none"),
    ("ann", 2, "06:00", 2460.0, "hand", "none"),
    ("ann", 2, "05:00", 246.0, "hand", "corrected"),
    ("opcua", 3, "10:00:20", 247.0, "opcua", "none"),
    ("folder", 4, "10:00", 247.0, "folder", "none"),
    ("ann", 4, "10:00", 247.0, "folder", "retracted"),
    ("opcua", 5, "14:00", 248.0, "opcua", "none"),
    ("ann", 5, "14:00", 248.0, "opcua", "retracted"),
    ("ann", 5, "14:00", 248.5, "opcua", "corrected"),
    ("ann", 6, "18:00", 294.0, "hand", "none"),
    ("bob", 6, "18:00", 249.0, "hand", "none"),
]


@pytest.fixture
def lab(tmp_path):
    with closing(sqlite3.connect(RECORDS.path(tmp_path))) as db, db:
        db.executescript(RECORDS.script(1))
        db.executescript(f"PRAGMA user_version = 1; PRAGMA application_id = {RECORDS.application_id};")
        for seq, (who, id, time, value, source, decision) in enumerate(REVISIONS, 1):
            fields = seq, at("20:00") + seq, who, id, at(time), at("20:00"), value, source, decision
            db.execute("INSERT INTO revisions VALUES (?, 'Lout', ?, ?, ?, ?, ?, ?, ?, '', ?)", fields)
        draws = [{"drawn_at": at(time), "sample_id": "", "who": "ann"} for time in ("18:00", "22:00")]
        db.execute("INSERT INTO state VALUES ('Lout', 'draws', ?)", [json.dumps(draws)])
    lab = Lab(tmp_path)
    yield lab
    lab.store.close()


def test_the_claims_add_up_to_the_assays_as_they_were(lab):
    filed = lab.store.records.claims("Lout").drawn(-inf, inf)
    assays = {assay.id: assay for assay in lab.record.assays()}
    assay_ids = {claim.id: assay_id for claim, assay_id in filed if assay_id}
    settlement = settle([claim for claim, _ in filed], assay_ids, assays, 7)
    assert (len(assays), settlement.changes, settlement.refiled) == (6, [], {})


def test_the_old_files_change_nothing_when_the_folder_is_read_again(lab):
    before = lab.record.assays()
    lab.folder(row("02:00", 254), row("10:00", 247), row("14:00", 248), row("18:00", 249))
    assert lab.record.assays() == before


def test_a_noted_sample_still_waits(lab):
    [waiting] = lab.waiting()
    assert lab.record.by_hand.fill_in(waiting, 250, "", lab.by()).assay.id == 7
