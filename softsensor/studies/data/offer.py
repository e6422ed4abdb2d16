"""The columns of an export that a study may take as inputs, after the screening and a person's choice."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from softsensor.adapters.files import TagFiles, match_columns
from softsensor.adapters.files.columns import candidates
from softsensor.config.schema import InputConfig
from softsensor.core.records import LabResult
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.candidates import MAX_CANDIDATES
from softsensor.core.signals.readings import TagSeries
from softsensor.errors import UserError
from softsensor.studies.data.choosing import DataChoice
from softsensor.studies.data.screening import Finding, screen_tags
from softsensor.studies.data.signals import Exports
from softsensor.studies.plant import exported_tags


@dataclass(frozen=True)
class Offer:
    exports: Exports  # with report times for the columns that a person has named as lab inputs
    choice: DataChoice  # by the names of inputs and columns
    tables: dict[str, dict[str, Any]]  # an input's table for each column that the config does not have
    findings: list[Finding]

    def added_to(self, settings: SensorSettings, history: TagFiles) -> SensorSettings:
        """Adds the columns that the sensor does not read yet, past the number that a running sensor may have."""
        taken = set(_columns_of_inputs(settings, history).values())
        own = set(settings.signals)
        others = {
            f"{name} (export)" if name in own else name: InputConfig(column=name, **table)
            for name, table in self.tables.items()
            if name not in taken
        }
        return settings.model_copy(update={"inputs": settings.inputs | others})


def find_offer(
    history: TagFiles,
    exports: Exports,
    results: list[LabResult],
    typed: DataChoice,
    settings: SensorSettings | None,
    every_tag: bool,
) -> Offer:
    """With `settings`, only their own columns and those that a person has named are screened, unless `every_tag`."""
    own = _columns_of_inputs(settings, history) if settings else {}
    choice = typed.among([*own, *(name for name in history.columns if name not in own.values())])

    def columns_of(names: Iterable[str]) -> set[str]:
        return {own.get(name, name) for name in names} & history.series.keys()

    dated = {column: exports.rounds.dated(history.series[column]) for column in columns_of(choice.lab_inputs)}
    exports = replace(exports, columns=history.columns | dated)
    dropped = columns_of(choice.drop)
    keep = columns_of([*own, *choice.keep, *choice.lab_inputs]) - dropped
    offered = keep if settings and not every_tag else history.series.keys() - dropped
    series = {name: exports.columns[name] for name in history.series if name in offered}
    series, findings = _screened(series, exports, results, choice, keep)
    tables = _input_tables(series, history.units, exports, choice)
    tables = {name: table for name, table in tables.items() if name not in own.values()}
    return Offer(exports, choice, tables, [*findings, *_lab_findings(tables, exports, choice)])


def _columns_of_inputs(settings: SensorSettings, history: TagFiles) -> dict[str, str]:
    """For each input and further tag. One that the tags' files do not have stands for itself."""
    columns = {name: name for name in settings.inputs}
    for name in settings.lab_inputs:
        columns[name] = next(iter(candidates(settings.inputs[name].column or name, history.columns)), name)
    return columns | match_columns(exported_tags(settings), history.columns)


def _screened(
    series: dict[str, TagSeries], exports: Exports, results: list[LabResult], choice: DataChoice, keep: set[str]
) -> tuple[dict[str, TagSeries], list[Finding]]:
    """The tags that may be inputs, and what was found about all of them."""
    if len(series) > MAX_CANDIDATES:
        raise UserError(f"there are {len(series)} tags and the limit is {MAX_CANDIDATES}; export those of one unit")
    late = {name: exports.lateness(name, tag, name in choice.online) for name, tag in series.items()}
    as_known = {name: exports.rounds.dated(tag) if late[name] else tag for name, tag in series.items()}
    findings = screen_tags(as_known, results, keep)
    left_out = {finding.tag: finding for finding in findings if finding.is_left_out}
    if len(left_out) == len(series) and not keep:
        reasons = ", ".join(map(str, islice(left_out.values(), 3))) or "all are dropped"
        raise UserError(
            f"no tag can be an input ({reasons}); give --tags the historian's export, or name one with --keep"
        )
    return {name: tag for name, tag in series.items() if name not in left_out}, findings


def _input_tables(
    series: dict[str, TagSeries], units: dict[str, str], exports: Exports, choice: DataChoice
) -> dict[str, dict[str, Any]]:
    """Each tag's table in a config."""
    tables: dict[str, dict[str, Any]] = {name: {"unit": units[name]} if name in units else {} for name in series}
    for name in series:
        if name in choice.online:
            tables[name]["lab"] = False
        elif name in choice.lab_inputs or exports.looks_like_a_lab_input(name):
            tables[name]["lab"] = True
    if all(table.get("lab") for table in tables.values()):
        # Samples are taken from tags. With none, each result counts as a tag from its report on.
        return {name: {key: table[key] for key in table if key != "lab"} for name, table in tables.items()}
    return tables


def _lab_findings(tables: dict[str, dict[str, Any]], exports: Exports, choice: DataChoice) -> list[Finding]:
    """About the columns that were taken for lab inputs with nobody saying so."""
    guessed = [name for name, table in tables.items() if table.get("lab") and name not in choice.lab_inputs]
    findings = (exports.lateness(name, exports.columns[name], is_online=False) for name in guessed)
    return [finding for finding in findings if finding]
