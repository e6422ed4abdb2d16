"""A sensor's own table, and the signals that follow from it."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from softsensor.core.settings.fields import Limits, Name, Period, Section
from softsensor.core.settings.output import ControlSettings, RunningCondition, Spec
from softsensor.core.settings.tags import (
    ANALYSER,
    ANALYSER_VALID,
    GRADE,
    AnalyserSettings,
    GradeSettings,
    InputSettings,
    OtherSensor,
    TagSettings,
)
from softsensor.core.signals.derived.expressions import parse
from softsensor.core.signals.words import number_of
from softsensor.numerics.types import TunerName

MAX_INPUTS = 200
MAX_GRADES_WITH_A_SPEC = 1000


def _as_a_table(running: object) -> object:
    return {"expression": running} if isinstance(running, str) else running


class SensorSettings(Section):
    inputs: dict[Name, InputSettings] = Field(min_length=1, max_length=MAX_INPUTS)
    """One table for each input."""
    tags: dict[Name, TagSettings] = Field(default={}, max_length=MAX_INPUTS)
    """Further tags, which are read and stored but are no inputs. Expressions and `running` can use them."""
    analyser: AnalyserSettings | None = None
    """An online analyser of the product, in the product's unit. It corrects fast changes; the lab sets the level."""
    grade: GradeSettings | None = None
    """A text or integer tag that names the product or the operating mode. Each grade has its own level."""
    unit: str = ""
    """Unit of the product's concentration."""
    sample_period: Period = 5.0
    """Time between predictions."""
    lag_range: Period = 7200.0
    """The longest time over which an input can affect the product."""
    valid_range: Limits | None = None
    """An assay outside `[low, high]` is refused."""
    tolerance: Annotated[float, Field(gt=0)] | None = None
    """Largest useful error, in product units. The status is uncertain when half the interval is wider."""
    spec: Spec | None = None
    """The product's limits, for the chance of off spec. `spec = [230, 250]` is short for both keys."""
    spec_by_grade: dict[Name, Spec] = Field(default={}, max_length=MAX_GRADES_WITH_A_SPEC)
    """A grade's own limits, by its name: `spec_by_grade = {A = [230, 250], B = {low = 255}}`. Others have `spec`."""
    look_ahead: Period | None = None
    """Also publish the value that is on its way this long from now, and the settled value. At most `lag_range`."""
    min_assays: int = Field(30, ge=12, le=1000)
    """Assays needed for the first model."""
    max_assays: int = Field(400, ge=50, le=2000)
    """Size of the training set. It keeps recent assays and those from rare operating regions."""
    kernel: Literal["dynamic", "rbf"] = "dynamic"
    """`rbf` is the paper's static model: current tag values and one width."""
    tuner: TunerName = "gep"
    """The search that sets (C, σ) of the `rbf` kernel. The `dynamic` kernel always searches by GEP."""
    seed: int = Field(0, ge=0)
    """Seed of the search."""
    retune_every: Period = 86400.0
    """Time between retunes. One runs only if assays have arrived."""
    retune_cron: str = ""
    """A five-field cron line in plant time, used in place of `retune_every`."""
    approval: bool = False
    """A new model waits in shadow until an engineer approves it."""
    running: Annotated[RunningCondition | None, BeforeValidator(_as_a_table)] = None
    """Keeps stops and cleaning out of training, and marks the output out of service. `running = "pump"` will do."""
    control: ControlSettings = ControlSettings()
    """How the value for a controller is shaped."""

    @cached_property
    def read_tags(self) -> dict[str, TagSettings]:
        """All that is read at each sample. Readings and stored windows have these columns, in this order."""
        inputs: dict[str, TagSettings] = {name: tag for name, tag in self.inputs.items() if not tag.is_derived}
        return inputs | self.tags | self.product_tags | dict.fromkeys(self.other_sensors, OtherSensor())

    @property
    def product_tags(self) -> dict[str, TagSettings]:
        """The analyser, its validity tag and the grade, as far as the sensor has them."""
        validity = self.analyser.valid if self.analyser else None
        tags = {ANALYSER: self.analyser, ANALYSER_VALID: validity, GRADE: self.grade}
        return {name: tag for name, tag in tags.items() if tag}

    @cached_property
    def derived_inputs(self) -> tuple[str, ...]:
        return tuple(name for name, tag in self.inputs.items() if tag.is_derived)

    @cached_property
    def signals(self) -> tuple[str, ...]:
        """All that is shown and stored at each sample."""
        return (*self.read_tags, *self.derived_inputs)

    @cached_property
    def lab_inputs(self) -> tuple[str, ...]:
        return tuple(name for name, tag in self.inputs.items() if tag.lab)

    @cached_property
    def calculation_order(self) -> tuple[str, ...]:
        """The calculated inputs, each after those that it uses."""
        sources = self._sources
        return tuple(name for name in TopologicalSorter(sources).static_order() if name in sources)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Each sample asks for the cached properties many times. A copy may have other tables, so it drops them."""
        copy = super().model_copy(update=update, deep=deep)
        for cached in copy.__dict__.keys() - type(self).model_fields.keys():
            del copy.__dict__[cached]
        return copy

    @cached_property
    def other_sensors(self) -> tuple[str, ...]:
        """The names in expressions that are not the sensor's own. A config must have a sensor for each."""
        used = [name for names in self._sources.values() for name in names]
        used += self.running.names if self.running else ()
        return tuple(dict.fromkeys(name for name in used if name not in self.inputs and name not in self.tags))

    @cached_property
    def _sources(self) -> dict[str, tuple[str, ...]]:
        return {name: parse(tag.expression).names for name, tag in self.inputs.items() if tag.expression}

    def resting_on(self, names: Iterable[str]) -> set[str]:
        """These signals, and all that they are calculated from."""
        found, sources = set(names), self._sources
        for name in reversed(self.calculation_order):
            if name in found:
                found.update(sources[name])
        return found

    @cached_property
    def needed_signals(self) -> frozenset[str]:
        """The inputs, and the tags that they or the running condition rest on."""
        return frozenset(self.resting_on([*self.inputs, *(self.running.names if self.running else ())]))

    @cached_property
    def live_inputs(self) -> tuple[str, ...]:
        """The inputs that rest on a tag, and not on lab results alone."""
        return tuple(name for name in self.inputs if not self.read_tags.keys().isdisjoint(self.resting_on([name])))

    @property
    def has_a_spec(self) -> bool:
        return bool(self.spec or self.spec_by_grade)

    def spec_of(self, grade: float | None) -> Spec | None:
        """The limits for a grade's number. While the grade is not known, neither are limits that depend on it."""
        if self.spec_by_grade and grade is None:
            return None
        return next((spec for name, spec in self.spec_by_grade.items() if number_of(name) == grade), self.spec)

    def _signal_faults(self) -> Iterator[str]:
        for name in self.tags.keys() & self.inputs.keys():
            yield f"{name} is in both inputs and tags; keep one, as an expression can use an input too"
        if self.running and self.running.input in self.other_sensors:
            own = ", ".join([*self.inputs, *self.tags])
            yield f"running.input {self.running.input!r} is not an input; use one of {own}"
        if not self.read_tags:
            yield "every input is a lab result, so nothing moves between assays; add a tag"
        try:
            needed_to_run = self.resting_on(self.running.names if self.running else ())
        except CycleError as error:
            yield f"inputs are calculated from each other ({' from '.join(reversed(error.args[1]))}); break the circle"
            return
        for name in needed_to_run.intersection(self.lab_inputs):
            yield f"running rests on {name}, which the lab reports too late to show a stop; use a tag"

    def _product_tag_faults(self) -> Iterator[str]:
        for name in self.product_tags:
            if name in self.inputs or name in self.tags:
                yield f"an input or a tag is called {name!r}, which is the name of the sensor's own {name}; rename it"
            if name in self.other_sensors:
                yield f"an expression cannot use the {name}; name its node again in a table under tags, and use that"
        if self.spec_by_grade and not self.grade:
            yield "spec_by_grade needs to know the grade; add a grade table, or use spec"
        if len(set(map(number_of, self.spec_by_grade))) < len(self.spec_by_grade):
            yield "spec_by_grade names one grade twice, as case and spacing do not count; keep one"
        if self.grade and (self.grade.transition or 0) > self.lag_range:
            yield "grade.transition is longer than lag_range; raise lag_range"
        if self.grade and (self.grade.scale != 1 or self.grade.valid_range or self.grade.spike_limit):
            yield "a grade is a name, and has no scale, valid_range or spike_limit; leave that out"

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        faults = [
            f"inputs.{name}.dead_time is longer than lag_range; raise lag_range"
            for name, tag in self.inputs.items()
            if (tag.dead_time or 0) > self.lag_range
        ]
        faults += self._signal_faults()
        faults += self._product_tag_faults()
        if (self.look_ahead or 0) > self.lag_range:
            faults.append("look_ahead is longer than lag_range, by when the value has settled; shorten it")
        if self.min_assays > self.max_assays:
            faults.append("min_assays is above max_assays; raise max_assays")
        if faults:
            raise ValueError(". ".join(faults))
        return self
