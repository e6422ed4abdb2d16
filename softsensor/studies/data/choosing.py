"""The tags and the periods that a person has chosen for a study."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from softsensor.adapters.files import match_columns
from softsensor.adapters.files.columns import candidates
from softsensor.config.history import HistorySettings
from softsensor.config.schema import InputConfig
from softsensor.core.settings import SensorSettings, TagSettings
from softsensor.errors import UserError

_KEPT_BY_A_LAB_INPUT = {"column", "unit", "valid_range", "dead_time", "lag", "expected_sign"}


@dataclass(frozen=True)
class DataChoice:
    """Each tag is a column's or an input's name, several with commas between them, or a pattern such as `TI*`."""

    history: HistorySettings = field(default_factory=HistorySettings)
    keep: Collection[str] = ()  # inputs, whatever the screening or a retune finds
    drop: Collection[str] = ()
    lab_inputs: Collection[str] = ()
    online: Collection[str] = ()  # known at once, though they look like lab results

    def among(self, names: Collection[str]) -> "DataChoice":
        """With each tag as one of these names."""
        keep, drop, lab, online = (
            _matched(typed, names) for typed in (self.keep, self.drop, self.lab_inputs, self.online)
        )
        if both := drop & (keep | lab):
            raise UserError(f"{min(both)!r} is both dropped and named as an input; leave out one of the options")
        if both := lab & online:
            raise UserError(f"{min(both)!r} is named with both --lab-input and --online; leave out one of them")
        return DataChoice(self.history, keep, drop, lab, online)

    def applied_to(self, settings: SensorSettings) -> SensorSettings:
        """For a choice that is made `among` the inputs and the columns that no input has."""
        inputs = dict(settings.inputs)
        for name in sorted({*self.keep, *self.lab_inputs} - {*inputs}):
            inputs[name] = InputConfig(**dict(settings.tags.get(name, TagSettings())))
        for name in self.lab_inputs:
            own = inputs[name].model_dump(include=_KEPT_BY_A_LAB_INPUT)
            inputs[name] = inputs[name] if inputs[name].is_derived else InputConfig(**own, lab=True)
        for name in inputs.keys() & self.online:
            inputs[name] = inputs[name].model_copy(update={"lab": False})
        tags = {name: tag for name, tag in settings.tags.items() if name not in inputs}
        return _without(settings.model_copy(update={"inputs": inputs, "tags": tags}), self.drop)


def _without(settings: SensorSettings, dropped: Collection[str]) -> SensorSettings:
    """A dropped input that something else is calculated from is still read, as a further tag."""
    inputs = {name: tag for name, tag in settings.inputs.items() if name not in dropped}
    needed = settings.resting_on([*inputs, *(settings.running.names if settings.running else ())])
    tags = dict(settings.tags)
    for name in sorted(needed & (settings.inputs.keys() - inputs.keys())):
        if settings.inputs[name].is_derived:
            raise UserError(f"{name!r} cannot be dropped, as an expression uses it; drop that input too")
        tags[name] = settings.inputs[name]
    fewer = settings.model_copy(update={"inputs": inputs, "tags": tags})
    if not (inputs and fewer.read_tags):
        raise UserError("no tag is left as an input; drop fewer, or name fewer with --lab-input")
    return fewer


def _matched(typed: Iterable[str], names: Collection[str]) -> set[str]:
    found: set[str] = set()
    for text in typed:
        for one in [text] if candidates(text, names) else map(str.strip, text.split(",")):
            # A unit in brackets is no pattern.
            by_pattern = [name for name in names if fnmatchcase(name, one.replace("[", "[[]"))]
            found.update(by_pattern or match_columns({one: ""}, names).values())
    return found
