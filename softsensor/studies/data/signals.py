"""What one sensor would have been given over the time of some exports. The studies and `import` share it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path

import numpy as np

from softsensor.adapters.files import AmbiguousFile, ReadOptions, TagFiles, match_columns, read_assays
from softsensor.adapters.files.columns import candidates
from softsensor.config import Config, SensorConfig
from softsensor.config.history import Periods
from softsensor.core.assays.intake import refusal
from softsensor.core.records import Assay, LabResult
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.derived.lab import LabInputs, LabSeries
from softsensor.core.signals.readings import Readings, TagSeries
from softsensor.errors import UserError
from softsensor.studies.data.lab_columns import LabRounds, as_results, from_its_reports, is_reported_late
from softsensor.studies.data.screening import Finding
from softsensor.studies.plant import exported_tags, input_readings

_AS_LATE_AS_THE_LAB = "changes only at the draws, so it is taken to be as late as the lab"
_REPORTED_LATE = "has report times, so each value is used only from its report"


@dataclass(frozen=True)
class Exports:
    columns: Mapping[str, TagSeries]  # of the tags' files
    rounds: LabRounds
    lab_files: Sequence[Path]
    lab_options: Callable[[str], ReadOptions]  # for the lab input of this name

    def lateness(self, name: str, tag: TagSeries, is_online: bool) -> Finding | None:
        """None if the column was known at its own times."""
        if is_reported_late(tag):
            return Finding(name, "reported late", _REPORTED_LATE, is_left_out=False)
        if not is_online and self.rounds.changes_only_at_draws(tag):
            return Finding(name, "lab", _AS_LATE_AS_THE_LAB, is_left_out=False)
        return None

    def looks_like_a_lab_input(self, column: str) -> bool:
        tag = self.columns[column]
        is_late = self.lateness(column, tag, is_online=False) is not None
        return is_late and self.rounds.is_as_rare_as_assays(self.rounds.dated(tag))

    def readings(self, settings: SensorSettings, most_cells: float = inf) -> tuple[Readings, list[Finding]]:
        """A tag that was known late is shown from its reports on, as the sensor's node would have shown it."""
        columns = dict(self.columns)
        findings = []
        for name, column in match_columns(exported_tags(settings), columns).items():
            is_online = settings.inputs[name].lab is False if name in settings.inputs else name not in settings.tags
            if finding := self.lateness(column, self.columns[column], is_online):
                columns[column] = from_its_reports(self.rounds.dated(self.columns[column]))
                findings.append(finding)
        return input_readings(columns, settings, most_cells), findings

    def lab_results(self, settings: SensorSettings) -> dict[str, list[LabResult]]:
        """Of each lab input that the tags' files or the lab's have."""
        found = {}
        for name in settings.lab_inputs:
            column = settings.inputs[name].column or name
            in_lab_files = settings.lab_column(name) if isinstance(settings, SensorConfig) else column
            if candidates(column, self.columns):
                tag = self.columns[match_columns({name: column}, self.columns)[name]]
                if tag.states:
                    raise UserError(f"{column!r} holds words, and a lab input is a number; check that column")
                found[name] = as_results(self.rounds.dated(tag))
            elif files := files_with(self.lab_files, self.lab_options(name), in_lab_files):
                found[name] = read_assays(files, self.lab_options(name), in_lab_files).results
        return found


def files_with(paths: Iterable[Path], options: ReadOptions, column: str) -> list[Path]:
    """The lab's files that have this result by name."""

    def has_it(path: Path) -> bool:
        try:
            return bool(candidates(column, [read_assays([path], options, column).column]))
        except AmbiguousFile as error:
            if error.setting != "column":
                raise
        except UserError:
            pass
        return False

    return list(filter(has_it, paths))


def product_files(
    paths: Sequence[Path], config: Config, sensor: str, options: ReadOptions, column: str
) -> Sequence[Path]:
    """The lab's files, less those that are there only for a lab input or for another sensor."""
    settings = config.sensors[sensor]
    others = [settings.lab_column(name) for name in settings.lab_inputs]
    others += [other.lab_files.column or name for name, other in config.sensors.items() if name != sensor]
    if len(paths) < 2 or not others:
        return paths
    of_others = {path for other in others for path in files_with(paths, options, other)}
    own = files_with(paths, options, column or sensor)
    return [path for path in paths if path in own or path not in of_others] or paths


def lab_series(settings: SensorSettings, results: Mapping[str, Sequence[LabResult]]) -> LabInputs:
    """Results that the daemon would refuse are left out."""
    if missing := [name for name in settings.lab_inputs if not results.get(name)]:
        raise UserError(
            f"the files have no result of the lab input {missing[0]!r}; add its export with --tags, "
            "or set its `column` in the config"
        )
    return {name: LabSeries(_assays(results[name], settings.inputs[name].valid_range)) for name in settings.lab_inputs}


def _assays(results: Sequence[LabResult], valid_range: tuple[float, float] | None) -> Iterator[Assay]:
    for place, result in enumerate(results):
        reported_at = result.reported_at or result.drawn_at
        if not refusal(result, valid_range, reported_at):
            yield Assay(place, result.drawn_at, reported_at, result.value, "import", result.sample_id)


def within(history: TagFiles, periods: Periods) -> TagFiles:
    """From the start to the end. Tags stay in an excluded period, as later windows reach back into it."""
    series, worded = (
        {name: _between(tag, periods.start, periods.end) for name, tag in tags.items()}
        for tags in (history.series, history.worded)
    )
    return replace(history, series=series, worded=worded)


def _between(tag: TagSeries, start: float, end: float) -> TagSeries:
    """The value that held at the start is kept, as a historian may record only changes."""
    first = max(int(tag.times.searchsorted(start, side="right")) - 1, 0)
    if tag.reported_at is not None or (len(tag.times) and tag.times[-1] < start):
        first = int(tag.times.searchsorted(start))
    rows = slice(first, int(tag.times.searchsorted(end, side="right")))
    reported_at = None if tag.reported_at is None else tag.reported_at[rows]
    return TagSeries(np.maximum(tag.times[rows], start), tag.values[rows], reported_at=reported_at, states=tag.states)
