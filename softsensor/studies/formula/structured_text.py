"""A formula as an IEC 61131-3 function block that needs nothing else."""

import re
import textwrap

from softsensor.core.settings import InputSettings, SensorSettings
from softsensor.model import WINDOW_STEPS
from softsensor.numerics.symbolic.expression import literal
from softsensor.studies.delays import Delay
from softsensor.studies.formula.plain_text import identifiers, result, scaled_input, source_in_words
from softsensor.studies.formula.search import Formula

# The output is valid once the history holds this share of every delayed input's weight.
_SETTLED = 0.95
_WIDTH = 100
_BLOCK = """\
{heading}
FUNCTION_BLOCK {name}
VAR_INPUT
    {inputs}
    CycleSeconds : LREAL; (* time between calls, at most {step} *)
    InputsGood : BOOL := TRUE; (* while FALSE, the last good values are held *)
    NewLab : BOOL; (* a rising edge takes the next two inputs into Bias *)
    LabValue : LREAL;
    RawAtDraw : LREAL; (* Raw as it was when that sample was drawn *)
END_VAR
VAR_OUTPUT
    Raw : LREAL; (* the formula alone *)
    Estimate : LREAL; (* Raw + Bias *)
    Valid : BOOL; (* FALSE while the inputs are bad or the history is filling *)
END_VAR
VAR_OUTPUT RETAIN
    Bias : LREAL;
END_VAR
VAR
    {histories} : ARRAY[0..{steps}] OF LREAL; (* the present value, then the mean of each step back *)
    {areas} : LREAL;
    {variables}, weight, elapsed : LREAL;
    k, filled : INT;
    started, labWasNew : BOOL;
END_VAR

IF started AND CycleSeconds > 0.0 THEN
    elapsed := elapsed + CycleSeconds;
    {integrate}
    IF elapsed >= {step} - 0.5 * CycleSeconds THEN
        FOR k := {steps} TO 2 BY -1 DO
            {shift}
        END_FOR;
        {close}
        elapsed := 0.0;
        filled := MIN(filled + 1, {steps});
    END_IF;
END_IF;
IF InputsGood THEN
    {take}
    IF NOT started THEN
        FOR k := 1 TO {steps} DO
            {fill}
        END_FOR;
        started := TRUE;
    END_IF;
END_IF;

IF started THEN
    {delays}
    {formula}
END_IF;

IF NewLab AND NOT labWasNew AND LabValue >= {low} AND LabValue <= {high} THEN
    Bias := Bias + {gain} * (LabValue - RawAtDraw - Bias);
END_IF;
labWasNew := NewLab;
Estimate := Raw + Bias;
Valid := InputsGood AND filled >= {settled} AND CycleSeconds > 0.0 AND CycleSeconds <= {step};
END_FUNCTION_BLOCK
"""


def function_block(formula: Formula, settings: SensorSettings, step: float, name: str, heading: str) -> str:
    """`name` is an identifier. `heading` is any text, and becomes a comment."""
    tags = list(settings.inputs.items())
    names = identifiers(settings.inputs)
    delays = {f"d{column + 1}": formula.delays[column] for column in formula.used}
    lines = [scaled_input(formula, column) for column in formula.used] + result(formula)

    def each_tag(statement: str, depth: int) -> str:
        return _indented([statement.format(n=tag + 1, input=names[tag]) for tag in formula.tags], depth)

    return _BLOCK.format(
        heading="\n".join(map(_comment, textwrap.wrap(heading, _WIDTH))),
        name=name,
        inputs=_indented([f"{names[t]} : LREAL; {_input_comment(*tags[t])}" for t in formula.tags]),
        step=literal(step),
        steps=WINDOW_STEPS,
        histories=", ".join(f"h{tag + 1}" for tag in formula.tags),
        areas=", ".join(f"area{tag + 1}" for tag in formula.tags),
        variables=", ".join([*delays, *(variable for variable, _ in lines[:-1])]),
        integrate=each_tag("area{n} := area{n} + h{n}[0] * CycleSeconds;", 1),
        shift=each_tag("h{n}[k] := h{n}[k - 1];", 3),
        close=each_tag("h{n}[1] := area{n} / elapsed; area{n} := 0.0;", 2),
        take=each_tag("h{n}[0] := {input};", 1),
        fill=each_tag("h{n}[k] := {input};", 3),
        delays=_indented([line for variable, delay in delays.items() for line in _delayed(variable, delay, step)]),
        formula=_indented([line for variable, value in lines for line in _assignment(variable, value)]),
        low=literal(formula.limits[0]),
        high=literal(formula.limits[1]),
        gain=literal(formula.bias_gain),
        settled=max(int(delay.weights().cumsum().searchsorted(_SETTLED)) for delay in delays.values()),
    )


def _input_comment(name: str, tag: InputSettings) -> str:
    # A star could end the comment.
    source = source_in_words(tag).replace("**", "^")
    return _comment(f"{name} {tag.unit} {source}")


def _delayed(variable: str, delay: Delay, step: float) -> list[str]:
    history = f"h{delay.tag + 1}"
    note = _comment(delay.describe(step))
    if not delay.decay:
        return [f"{variable} := {history}[{delay.dead_steps}]; {note}"]
    return [
        f"{variable} := 0.0; weight := {literal(delay.weights()[delay.dead_steps])}; {note}",
        f"FOR k := {delay.dead_steps} TO {WINDOW_STEPS} DO",
        f"    {variable} := {variable} + weight * {history}[k]; weight := weight * {literal(delay.decay)};",
        "END_FOR;",
    ]


def _assignment(variable: str, value: str) -> list[str]:
    statement = re.sub(r"(min|max|abs)\(", lambda call: call[0].upper(), f"{variable} := {value};")
    return textwrap.wrap(statement, _WIDTH, subsequent_indent="    ", break_on_hyphens=False)


def _comment(text: str) -> str:
    """No text can end the comment, nest another in it, or open a pragma."""
    return f"(* {' '.join(text.translate(str.maketrans('*{}', 'x[]')).split())} *)"


def _indented(lines: list[str], depth: int = 1) -> str:
    return ("\n" + "    " * depth).join(lines)
