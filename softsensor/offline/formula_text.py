"""A formula as plain text, in plant units."""

import re
import unicodedata
from collections.abc import Iterable

from softsensor.core.model import WINDOW_STEPS
from softsensor.core.settings import SensorSettings
from softsensor.core.times import exact_duration
from softsensor.numerics.symbolic.expression import literal, render
from softsensor.offline.formula import Formula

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


def assignments(formula: Formula) -> list[tuple[str, str]]:
    """From the delayed inputs d1, d2... to the result. Plain text and Structured Text share these lines."""
    scaling, lines = formula.scaling, []
    for column in formula.used:
        held = _limited(f"d{column + 1}", scaling.low[column], scaling.high[column])
        shift = f"{'-' if scaling.centre[column] >= 0 else '+'} {literal(abs(scaling.centre[column]))}"
        lines.append((f"x{column + 1}", f"({held} {shift}) / {literal(scaling.spread[column])}"))
    expression = render(formula.expression, {column: f"x{column + 1}" for column in formula.used})
    return [*lines, ("y", expression), ("Raw", _limited("y", *formula.limits))]


def legend(step: float) -> str:
    return (
        f"delayed(tag, n, r) is the mean of h[n] to h[{WINDOW_STEPS}] with weights 1, r, r², ..., where h[0] is the "
        f"tag's present value and h[k] its mean over the k-th step of {exact_duration(step)} before now."
    )


def plain_text(formula: Formula, settings: SensorSettings, step: float) -> str:
    tags, names = list(settings.inputs), identifiers(settings.inputs)
    lines = []
    for column in formula.used:
        delay = formula.delays[column]
        source = f"delayed({names[delay.tag]}, {delay.dead_steps}, {literal(delay.decay)})"
        lines.append(f"d{column + 1} = {source}  # {tags[delay.tag]}: {delay.describe(step)}")
    return "\n".join(lines + [f"{name} = {value}" for name, value in assignments(formula)])


def _limited(name: str, low: float, high: float) -> str:
    return f"min(max({name}, {literal(low)}), {literal(high)})"
