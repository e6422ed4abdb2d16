"""Any order and repetition of files, uploads, node values, hand entries and restarts gives the same record."""

import tempfile
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import inf
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, invariant, rule

from softsensor.core.assays.settlement import settle
from softsensor.core.records import LabResult
from softsensor.errors import UserError
from tests.support.lab import Lab, at

SAMPLE_IDS = ("Outlet", "Outlet", "", "S3", "S4")
samples = st.integers(0, len(SAMPLE_IDS) - 1)


@dataclass
class Sample:
    """What is true of one real sample, and what the record has been told of it."""

    drawn_at: float
    sample_id: str
    reports: list  # the lab's value and its report time, then each correction
    told: set = field(default_factory=set)  # the batch, or None, and the number of each report that was delivered
    typed: float | None = None
    decided: tuple | None = None  # the value, and whether it is retracted
    is_moved: bool = False
    assay_id: int | None = None


class AnyOrder(RuleBasedStateMachine):
    exports = Bundle("exports")
    batches = Bundle("batches")

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.lab = Lab(Path(self.folder.name))
        # The first two have one id and one value, as a steady plant gives.
        self.samples = [
            Sample(at("02:09:20") + 4 * 3600 * index, sample_id, [(240.0 + index // 2, self.lab.now)])
            for index, sample_id in enumerate(SAMPLE_IDS)
        ]
        self.undone = set()
        self.in_folder = {}
        self.claims = {}
        self.export_count = 0

    def teardown(self):
        self.lab.store.close()
        self.folder.cleanup()

    @rule(index=samples)
    def the_lab_corrects(self, index):
        reports = self.samples[index].reports
        reports.append((reports[-1][0] + 0.5, self.lab.by().at))

    @rule(target=exports, indices=st.sets(samples, min_size=1), has_seconds=st.booleans(), has_ids=st.booleans())
    def the_lab_exports(self, indices, has_seconds, has_ids):
        """The file may be delivered at any later time, when it is out of date."""
        rows = []
        for sample in (self.samples[index] for index in sorted(indices)):
            drawn_at = sample.drawn_at if has_seconds else sample.drawn_at - 20
            result = LabResult(drawn_at, *sample.reports[-1], sample.sample_id if has_ids else "")
            rows.append((sample, len(sample.reports) - 1, result))
        self.export_count += 1
        return f"{self.export_count}.csv", rows

    @rule(target=batches, export=exports, by_folder=st.booleans())
    def a_file_arrives(self, export, by_folder):
        name, rows = export
        results = [result for _, _, result in rows]
        batch = (self.lab.folder if by_folder else self.lab.upload)(*results, name=name).batch
        if by_folder:
            if name in self.in_folder:
                return self.in_folder[name]
            self.in_folder[name] = batch.id
        if batch.state == "held":
            self.undone.add(batch.id)
        for sample, report, _ in rows:
            sample.told.add((batch.id, report))
        return batch.id

    @rule(batch=batches, state=st.sampled_from(["undone", "taken"]))
    def a_file_is_undone_or_accepted(self, batch, state):
        self.lab.record.files.set_state(batch, state, self.lab.by())
        self.undone = self.undone | {batch} if state == "undone" else self.undone - {batch}

    @rule(index=samples)
    def the_node_gives(self, index):
        sample = self.samples[index]
        self.lab.node(LabResult(sample.drawn_at, sample.reports[-1][0]))
        sample.told.add((None, len(sample.reports) - 1))

    @rule(index=samples)
    def someone_types(self, index):
        sample = self.samples[index]
        if sample.decided:
            return
        value = sample.reports[-1][0]
        with suppress(UserError):
            self.lab.type(LabResult(sample.drawn_at - 20, value, sample_id=sample.sample_id))
            sample.typed = value

    @rule(index=samples, decision=st.sampled_from(["corrected", "forced", "retracted"]), moves=st.booleans())
    def someone_decides(self, index, decision, moves):
        sample = self.samples[index]
        if (standing := self.expected(sample)) is None:
            return
        value, is_retracted = standing
        if decision == "corrected":
            value += 0.125
            sample.is_moved |= moves and sample.typed is None
            drawn_at = sample.drawn_at - 3 * 86400 if sample.is_moved else None
            self.lab.decide(sample.assay_id, decision, value=value, drawn_at=drawn_at)
        else:
            is_retracted = decision == "retracted"
            self.lab.decide(sample.assay_id, decision)
        sample.decided = value, is_retracted

    @rule()
    def the_daemon_restarts(self):
        self.lab.restart()

    def expected(self, sample):
        reports = [report for batch, report in sample.told if batch not in self.undone]
        if not reports and sample.typed is None:
            return None
        return sample.decided or (sample.reports[max(reports)][0] if reports else sample.typed, False)

    def standing(self):
        return [assay for assay in self.lab.record.assays() if not self.lab.record.revisions(assay.id)[-1].is_withdrawn]

    @invariant()
    def each_sample_is_one_assay_with_its_latest_value_and_its_first_id(self):
        assays = self.standing()
        known = [sample for sample in self.samples if self.expected(sample)]
        assert len(assays) == len(known)
        for sample in known:
            drawn_at = sample.drawn_at - 3 * 86400 * sample.is_moved
            [assay] = [assay for assay in assays if abs(assay.drawn_at - drawn_at) < 60]
            assert (assay.value, assay.decision == "retracted") == self.expected(sample)
            sample.assay_id = sample.assay_id or assay.id
            assert assay.id == sample.assay_id

    @invariant()
    def no_claim_is_lost_and_the_record_is_what_all_of_them_add_up_to(self):
        filed = self.lab.store.records.claims("Lout").drawn(-inf, inf)
        claims = {claim.id: replace(claim, counts=True) for claim, _ in filed}
        assert claims.items() >= self.claims.items()
        self.claims = claims
        afresh = settle([claim for claim, _ in reversed(filed)], {}, {}, 1)
        assert {replace(change.after, id=0) for change in afresh.changes} == {replace(a, id=0) for a in self.standing()}


TestAnyOrder = AnyOrder.TestCase
# Shrinking would open thousands of stores.
TestAnyOrder.settings = settings(
    max_examples=25, stateful_step_count=40, deadline=None, derandomize=True, phases=[Phase.generate]
)
