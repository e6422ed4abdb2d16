"""The schema: samples and records as line protocol, with times in milliseconds."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, lru_cache
from math import isfinite

import numpy as np

from softsensor.adapters.store.outbox import Change
from softsensor.adapters.store.records.records import Activation
from softsensor.adapters.store.samples.blocks import NUMBERS, Block
from softsensor.core.records import Assay, ModelRecord, Status
from softsensor.core.settings import GRADE
from softsensor.core.signals.readings import Quality

_MAX_TEXT = 4000
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_STATUS_FIELDS = [f'status="{status}",status_code={status.code}i' for status in Status]
_QUALITY_FIELDS = {int(quality): f'quality="{quality.name.lower()}",quality_code={quality}i' for quality in Quality}

Fields = dict[str, str | float | bool | None]
# Gives a sensor's words for its grades, by their numbers.
GradeNames = Callable[[str], Mapping[float, str]]


def to_lines(items: Iterable[Block | Change], simulated: bool, grade_names: GradeNames = lambda _: {}) -> list[str]:
    lines: list[str] = []
    names_of = cache(grade_names)
    for item in items:
        tags = f"sensor={_tag(item.sensor)},simulated={str(simulated).lower()}"
        lines += _samples(item, tags, names_of) if isinstance(item, Block) else [_record(item, tags)]
    return lines


@lru_cache(maxsize=4096)
def _tag(name: str) -> str:
    # No spelling of a backslash before a separator, or at the end, reads the same in every version: use a look-alike.
    text = re.sub(r"\\(?=[ ,=]|$)", "⧵", _CONTROL.sub(" ", name))
    return re.sub(r"[ ,=]", r"\\\g<0>", text)


@lru_cache(maxsize=256)
def _text(text: str) -> str:
    return '"' + _CONTROL.sub(" ", text[:_MAX_TEXT]).replace("\\", "\\\\").replace('"', '\\"') + '"'


def _numbers(name: str, column: list[float]) -> list[str]:
    return [f"{name}={number!r}," if isfinite(number) else "" for number in column]


def _samples(block: Block, tags: str, grade_names: GradeNames) -> Iterator[str]:
    rows = block.rows
    times = np.rint(rows["at"] * 1000).astype(np.int64).tolist()
    numbers = map("".join, zip(*(_numbers(name, rows[name].tolist()) for name in NUMBERS), strict=True))
    states = rows[["status", "ok", "model_version"]].tolist()
    for known, (status, ok, version), reason, at in zip(numbers, states, block.reasons, times, strict=True):
        yield (
            f"prediction,{tags} {known}{_STATUS_FIELDS[status]},reason={_text(reason)},"
            f"ok_for_control={'true' if ok else 'false'},model_version={version}i {at}"
        )
    for name, values, codes in zip(block.inputs, rows["values"].T.tolist(), rows["quality"].T.tolist(), strict=True):
        series = f"input,input={_tag(name)},{tags}"
        fields = _numbers("value", values)
        if name == GRADE:
            words = {number: f"text={_text(word)}," for number, word in grade_names(block.sensor).items()}
            fields = [known + words.get(value, "") for known, value in zip(fields, values, strict=True)]
        for known, code, at in zip(fields, codes, times, strict=True):
            yield f"{series} {known}{_QUALITY_FIELDS[code]} {at}"


def _record(change: Change, tags: str) -> str:
    """A point cannot be deleted through the write API, so one that no longer holds is overwritten as not shown."""
    record = change.record
    fields: Fields
    if isinstance(record, Assay):
        series, fields = "assay", _assay(change, record)
    elif isinstance(record, ModelRecord):
        series, fields = "model,change=retune", _model(record)
    elif isinstance(record, Activation):
        series = "model,change=activation"
        fields = {"version": record.version, "text": f"Model {record.version} serves: {record.reason}"}
    else:
        series = f"event,id={record.id}"
        title = f"{record.kind.replace('_', ' ').capitalize()} {record.input}".strip()
        fields = {
            "kind": record.kind,
            "input": record.input,
            "text": f"{title}: {record.note}" if record.note else title,
            "end": round((record.end or 0) * 1000),
            "shown": not record.cancelled and record.start == change.at,
        }
    written = ",".join(f"{name}={text}" for name, value in fields.items() if (text := _field(value)))
    return f"{series},{tags} {written} {round(change.at * 1000)}"


def _assay(change: Change, assay: Assay) -> Fields:
    state, reason = (change.outcome.state, change.outcome.reason) if change.outcome else ("pending", "")
    if assay.drawn_at != change.at:
        state, reason = "moved", "the draw time was corrected"
    elif assay.decision == "retracted":
        state = "retracted"
    return {
        "value": float(assay.value),
        "shown": state not in ("moved", "retracted"),
        "state": state,
        "reason": reason,
        "id": assay.id,
        "source": assay.source,
        "sample_id": assay.sample_id,
        "decision": assay.decision,
        "reported_at": round(assay.reported_at * 1000),
    }


def _model(model: ModelRecord) -> Fields:
    figures = {name: getattr(model, name) for name in ("C", "sigma", "error", "serving_error", "seconds")}
    return {
        "version": model.version,
        "text": f"Model {model.version} {model.outcome}: {model.verdict}",
        "outcome": model.outcome,
        "assays": model.assays,
        **{name: float(figure) for name, figure in figures.items() if figure is not None},
    }


def _field(value: str | float | bool | None) -> str:
    if isinstance(value, str):
        return _text(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return f"{value}i"
    return repr(value) if value is not None and isfinite(value) else ""
