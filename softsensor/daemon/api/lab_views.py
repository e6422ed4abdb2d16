"""The lab record, as the API shows it."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from softsensor.adapters.files import AmbiguousFile, AssayFiles
from softsensor.adapters.store.lab.batches import FileIntake
from softsensor.adapters.store.records.assays import Revision
from softsensor.adapters.store.sensor.repository import SensorRepository
from softsensor.core.assays.claims import PRODUCT, BatchState, Claim
from softsensor.core.assays.settlement import Change, is_revised
from softsensor.core.output.performance import Published
from softsensor.core.records import AssayOutcome
from softsensor.core.times import iso
from softsensor.daemon.api.schemas.answers import View
from softsensor.daemon.api.schemas.fields import Time

# A person can read no more of a file's changes or refusals than this.
_MOST_LISTED = 100
_Decision = Literal["none", "corrected", "forced", "retracted"]


class RevisionView(View):
    at: Time
    who: str
    value: float
    drawn_at: Time
    decision: _Decision
    cause: str


class AssayView(View):
    id: int
    drawn_at: Time
    reported_at: Time
    value: float
    source: str
    sample_id: str
    decision: _Decision
    state: Literal["taken", "held", "unused", "retracted", "pending"]
    reason: str
    published: float | None = Field(description="The value that was published at the draw")
    lower: float | None
    upper: float | None
    revision: int = Field(description="Counts up at each change")
    revisions: list[RevisionView] = Field(description="Oldest first; empty if the assay has never changed")
    revised: bool = Field(description="Its value or draw time is not what it first was")
    withdrawn: bool = Field(description="Its file was undone, or it proved to be another assay")


class EntryView(AssayView):
    entry: Literal["new", "repeat", "correction"] = Field(description="What the typed result was taken to be")


class ClaimView(View):
    at: Time
    who: str
    kind: str
    source: str
    file: str
    batch: int | None
    value: float | None = Field(description="Null for a noted sample")
    drawn_at: Time
    reported_at: Time | None = Field(description="If the lab stated it")
    sample_id: str
    counts: bool = Field(description="False while its file is undone")


class AssayHistoryView(AssayView):
    claims: list[ClaimView]


class DrawView(View):
    id: int
    drawn_at: Time
    sample_id: str
    who: str


class ChangeView(View):
    kind: str = Field(description="new, corrected or withdrawn")
    assay: int | None = Field(description="Null for a new assay in a preview")
    drawn_at: Time
    value: float
    sample_id: str
    old_value: float | None
    old_drawn_at: Time | None


class ChoiceView(View):
    value: str | bool
    label: str


class QuestionView(View):
    text: str
    setting: str = Field(description="The query parameter that takes the answer")
    choices: list[ChoiceView]


class UploadView(View):
    summary: str = ""
    column: str = Field(default="", description="What the file calls the analysis that was read")
    new: int = 0
    corrected: int = 0
    unchanged: int = 0
    outranked: int = Field(default=0, description="Of the unchanged, those that a later report or a person overrules")
    refused: list[str] = Field(default=[], description="The first hundred, each with its reason")
    changes: list[ChangeView] = Field(default=[], description="The first hundred, corrections first")
    doubt: str = Field(default="", description="Why the file looks like another analysis")
    seen: str = ""
    batch: int | None = None
    question: QuestionView | None = None


class BatchView(View):
    id: int
    at: Time
    who: str
    source: Literal["upload", "import", "folder"]
    name: str
    column: str
    results: int
    state: BatchState
    doubt: str


class BatchChangeView(View):
    batch: BatchView
    new: int
    corrected: int
    withdrawn: int
    changes: list[ChangeView]
    seen: str


def assay_views(repository: SensorRepository, assay_ids: Sequence[int], analysis: str = PRODUCT) -> list[AssayView]:
    """It blocks."""
    histories = [repository.record(analysis).revisions(assay_id) for assay_id in assay_ids]
    assays = [revisions[-1].assay for revisions in histories]
    if analysis == PRODUCT:
        rows = repository.published.at_draws(assays)
    else:
        # No model judges a lab input, and no estimate of it is published.
        rows = [Published(assay, AssayOutcome("taken"), None) for assay in assays]
    return [_assay_view(row, revisions) for row, revisions in zip(rows, histories, strict=True)]


def _assay_view(row: Published, revisions: Sequence[Revision]) -> AssayView:
    assay, outcome, shown = row.assay, row.outcome, row.prediction
    last = revisions[-1]
    state = outcome.state if outcome else "pending"
    reason = outcome.reason if outcome else ""
    if last.is_withdrawn:
        reason = f"withdrawn: {last.cause}"
    return AssayView(
        id=assay.id,
        drawn_at=assay.drawn_at,
        reported_at=assay.reported_at,
        value=assay.value,
        source=assay.source,
        sample_id=assay.sample_id,
        decision=assay.decision,
        # An assay that has retired from the training set gets no new outcome.
        state="retracted" if assay.decision == "retracted" else state,
        reason=reason,
        published=shown.value if shown else None,
        lower=shown.lower if shown else None,
        upper=shown.upper if shown else None,
        revision=len(revisions),
        revisions=[_revision_view(revision) for revision in revisions] if len(revisions) > 1 else [],
        revised=is_revised(revisions[0].assay, assay),
        withdrawn=last.is_withdrawn,
    )


def _revision_view(revision: Revision) -> RevisionView:
    assay = revision.assay
    return RevisionView(
        at=revision.at,
        who=revision.who,
        value=assay.value,
        drawn_at=assay.drawn_at,
        decision=assay.decision,
        cause=revision.cause,
    )


def history_view(repository: SensorRepository, assay_id: int, analysis: str = PRODUCT) -> AssayHistoryView:
    """It blocks."""
    [view] = assay_views(repository, [assay_id], analysis)
    record = repository.record(analysis)
    claims = record.claims(assay_id)
    names = {claim.batch: record.files.batch(claim.batch).name for claim in claims if claim.batch}
    return AssayHistoryView(**dict(view), claims=[_claim_view(c, names[c.batch] if c.batch else "") for c in claims])


def _claim_view(claim: Claim, file: str) -> ClaimView:
    return ClaimView(
        at=claim.at,
        who=claim.who,
        kind=claim.kind,
        source=claim.source,
        file=file,
        batch=claim.batch,
        value=None if claim.kind == "noted" else claim.value,
        drawn_at=claim.drawn_at,
        reported_at=claim.dated,
        sample_id=claim.sample_id,
        counts=claim.counts,
    )


def question_view(error: AmbiguousFile) -> QuestionView:
    choices = [ChoiceView(value=value, label=label) for label, value in error.choices]
    return QuestionView(text=error.question, setting=error.setting, choices=choices)


def upload_view(found: AssayFiles, intake: FileIntake) -> UploadView:
    kinds = Counter(receipt.kind for receipt in intake.receipts)
    refused = [receipt for receipt in intake.receipts if receipt.kind == "refused"][:_MOST_LISTED]
    return UploadView(
        summary=str(found.summary),
        column=found.column,
        new=kinds["new"],
        corrected=kinds["corrected"],
        unchanged=kinds["unchanged"],
        outranked=sum(receipt.is_outranked for receipt in intake.receipts),
        refused=[f"{iso(receipt.result.drawn_at)}: {receipt.reason}" for receipt in refused],
        changes=_change_views(intake),
        doubt=intake.doubt,
        seen=intake.digest,
        batch=intake.batch.id if intake.batch else None,
    )


def batch_change_view(intake: FileIntake) -> BatchChangeView:
    kinds = Counter(change.kind for change in intake.changes)
    return BatchChangeView(
        batch=BatchView.model_validate(intake.batch),
        new=kinds["new"],
        corrected=kinds["corrected"],
        withdrawn=kinds["withdrawn"],
        changes=_change_views(intake),
        seen=intake.digest,
    )


def _change_views(intake: FileIntake) -> list[ChangeView]:
    changes = sorted((c for c in intake.changes if c.kind != "unchanged"), key=lambda change: change.kind == "new")
    return [_change_view(change, intake.is_preview) for change in changes[:_MOST_LISTED]]


def _change_view(change: Change, is_preview: bool) -> ChangeView:
    before, after = change.before, change.after
    return ChangeView(
        kind=change.kind,
        assay=None if is_preview and before is None else after.id,
        drawn_at=after.drawn_at,
        value=after.value,
        sample_id=after.sample_id,
        old_value=before.value if before else None,
        old_drawn_at=before.drawn_at if before else None,
    )
