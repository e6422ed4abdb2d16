"""A formula as plain text, in plant units."""

import re
import unicodedata
from collections.abc import Iterable

from softsensor.core.settings import InputSettings, SensorSettings
from softsensor.core.signals.derived.expressions import parse
from softsensor.core.times import exact_duration
from softsensor.model import WINDOW_STEPS
from softsensor.numerics.symbolic.expression import literal, render
from softsensor.studies.formula.search import Formula

_LONGEST_STEM = 20


def identifiers(names: Iterable[str], prefix: str = "in_") -> list[str]:
    """Valid in IEC 61131-3, which ignores case and forbids a double or last underscore. No keyword has the prefix."""
    taken: dict[str, str] = {}
    for place, name in enumerate(names, start=1):
        latin = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        # A tag's path ends with the part that tells it from its neighbours.
        stem = "_".join(re.findall("[A-Za-z0-9]+", latin))[-_LONGEST_STEM:].strip("_") or str(place)
        while stem.lower() in taken:
            stem += f"_{place}"
        taken[stem.lower()] = prefix + stem
    return list(taken.values())


def scaled_input(formula: Formula, column: int) -> tuple[str, str]:
    """The name and value of x1 from the delayed input d1, and so on. Structured Text uses the same lines."""
    scaling = formula.scaling
    limited = _limited(f"d{column + 1}", scaling.low[column], scaling.high[column])
    shift = f"{'-' if scaling.centre[column] >= 0 else '+'} {literal(abs(scaling.centre[column]))}"
    return f"x{column + 1}", f"({limited} {shift}) / {literal(scaling.spread[column])}"


def result(formula: Formula) -> list[tuple[str, str]]:
    expression = render(formula.expression, {column: f"x{column + 1}" for column in formula.used})
    return [("y", expression), ("Raw", _limited("y", *formula.limits))]


def source_in_words(tag: InputSettings) -> str:
    """What the control system must wire to an input that is no tag. Empty for a tag."""
    if tag.expression:
        return f"calculated as {parse(tag.expression).meaning}"
    return "the last result that the lab has reported" if tag.lab else ""


def plain_text(formulas: list[Formula], settings: SensorSettings, step: float) -> str:
    """The formulas of one search share their inputs, so those come once."""
    tags = list(settings.inputs)
    names = identifiers(settings.inputs)
    first = formulas[0]
    used = sorted({column for formula in formulas for column in formula.used})
    lines = [
        f"Inputs. delayed(tag, n, r) is the mean of h[n] to h[{WINDOW_STEPS}] with the weights 1, r, r*r and so on,",
        f"where h[0] is the tag's present value and h[k] its mean over the k-th step of {exact_duration(step)} back.",
    ]
    for column in used:
        delay = first.delays[column]
        source = f"delayed({names[delay.tag]}, {delay.dead_steps}, {literal(delay.decay)})"
        lines.append(f"  d{column + 1} = {source}  # {tags[delay.tag]}: {delay.describe(step)}")
    lines += ["  {} = {}".format(*scaled_input(first, column)) for column in used]
    for tag in sorted({first.delays[column].tag for column in used}):
        if source := source_in_words(settings.inputs[tags[tag]]):
            lines.append(f"  # {tags[tag]} is {source}")
    for number, formula in enumerate(formulas, start=1):
        lines += ["", f"Formula {number}, with a lab bias gain of {formula.bias_gain:g}:"]
        lines += [f"  {name} = {value}" for name, value in result(formula)]
    return "\n".join(lines)


def _limited(name: str, low: float, high: float) -> str:
    return f"min(max({name}, {literal(low)}), {literal(high)})"
