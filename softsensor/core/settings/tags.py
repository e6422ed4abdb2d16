"""What an engineer can set about one input or tag."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from softsensor.core.settings.fields import Duration, ExpressionText, Limits, Period, Section
from softsensor.core.signals.derived.expressions import parse

# The names under which these tags are read, stored and shown.
ANALYSER = "analyser"
ANALYSER_VALID = "analyser valid"
GRADE = "grade"
_KEYS_OF_A_TAG = ("node", "server", "scale", "spike_limit", "frozen_after")

# An input that is read from a tag is an "input". A "tag" or a "sensor" is read, but is no input.
SignalKind = Literal["input", "lab", "calculated", "tag", "sensor"]


class TagSettings(Section):
    node: str = ""
    """OPC UA node id, best with its namespace URI: `nsu=urn:plant;s=T1`. Needed by `run`."""
    server: str = ""
    """The name of the `[servers.NAME]` table that has the node. If not set, the node is on `[opcua]`."""
    column: str = ""
    """The tag's name in history files, if it differs from its name here."""
    unit: str = ""
    """Shown beside the value."""
    scale: float = 1.0
    """Live values are multiplied by this to give the unit of the imported history."""
    valid_range: Limits | None = None
    """A value outside `[low, high]` is a bad input."""
    spike_limit: Annotated[float, Field(gt=0)] | None = None
    """A jump larger than this is a bad input until the next reading confirms it."""
    frozen_after: Period | None = None
    """How long the value may stay the same. Learnt from the tag's history if not set."""

    @property
    def kind(self) -> SignalKind:
        return "tag"


class OtherSensor(TagSettings):
    """Stands among the tags for another sensor's value. No config has such a table: an expression names the sensor."""

    @property
    def kind(self) -> SignalKind:
        return "sensor"


class InputSettings(TagSettings):
    expression: ExpressionText = ""
    """Calculates the input from other inputs, `tags` and other sensors, such as `"F2 / F1"`."""
    lab: bool | None = None
    """True for a lab result. False for a tag that is known at once, though in an export it looks like a lab result."""
    dead_time: Duration | None = None
    """Learnt from the assays if not set."""
    lag: Duration | None = None
    """Time constant. Learnt from the assays if not set."""
    expected_sign: Literal["+", "-"] | None = None
    """Sign of the steady-state gain. A model that breaks it does not serve."""

    @property
    def kind(self) -> SignalKind:
        if self.expression:
            return "calculated"
        return "lab" if self.lab else "input"

    @property
    def is_derived(self) -> bool:
        """Whether it is not read from a tag."""
        return self.kind != "input"

    @property
    def source_in_words(self) -> str:
        """A model suits another sensor only if each of its inputs has the same source there."""
        if self.expression:
            return parse(self.expression).meaning
        return "a lab result" if self.lab else "a tag"

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.lab and self.expression:
            raise ValueError("it is both a lab result and calculated; leave out lab or expression")
        of_a_tag = [key for key in _KEYS_OF_A_TAG if getattr(self, key) != TagSettings.model_fields[key].default]
        if self.lab and of_a_tag:
            remedy = "give its nodes in assay_nodes" if self.node else "leave that out"
            raise ValueError(f"a lab result has no {' or '.join(of_a_tag)}; {remedy}")
        if self.expression and of_a_tag:
            raise ValueError(f"a calculated input has no {' or '.join(of_a_tag)}; set that on the tags that it uses")
        return self


class ValidityTag(TagSettings):
    inverted: bool = False
    """True for a tag that shows a fault, and so is 0 while the analyser is valid."""


class AnalyserSettings(TagSettings):
    dead_time: Duration
    """From when the product passes the lab's sample point until the analyser shows its result."""
    max_bias: Annotated[float, Field(gt=0)] | None = None
    """A notice says when it is further from the lab. If not set: `tolerance`, or else half the usual interval."""
    valid: ValidityTag | None = None
    """A tag that is true, or not 0, while the analyser's result can be used."""


class GradeSettings(TagSettings):
    transition: Period | None = None
    """How long the product takes to follow a change of grade. At most `lag_range`, which is the default."""
