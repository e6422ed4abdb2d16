"""Reads the options of `softsensor simulate`, and writes them again for a run that carries on from a history."""

import math
from datetime import UTC, datetime

from softsensor.core.times import exact_duration, iso, parse_duration
from softsensor.errors import UserError
from softsensor.simulator.analyser import AnalyserFault
from softsensor.simulator.signals import Signals


def parse_time(text: str, option: str) -> float:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = None
    if not moment or not 1981 <= moment.year < 2200:
        raise UserError(f"{option} {text!r} is not a time from 1981 to 2199; write one such as 2026-01-31T08:00:00Z")
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def parse_fault(text: str) -> AnalyserFault:
    match [part.strip() for part in text.split(",")]:
        case ["fail" | "freeze" as kind, start, duration]:
            return AnalyserFault(kind, parse_time(start, "--analyser-fault"), duration=_parse_length(duration))
        case ["spike" | "recalibration" as kind, start, size]:
            return AnalyserFault(kind, parse_time(start, "--analyser-fault"), size=_parse_size(size))
    raise UserError(
        f"--analyser-fault {text!r} is not a fault; write fail,TIME,DURATION or freeze,TIME,DURATION or "
        "spike,TIME,SIZE or recalibration,TIME,SIZE, such as freeze,2026-01-31T08:00Z,6h"
    )


def _parse_length(text: str) -> float:
    try:
        return parse_duration(text)
    except ValueError as error:
        raise UserError(f"--analyser-fault: {error}") from None


def _parse_size(text: str) -> float:
    try:
        size = float(text)
    except ValueError:
        size = math.nan
    if not math.isfinite(size):
        raise UserError(f"--analyser-fault has the size {text!r}; write a number of g/L, such as -6")
    return size


def resume_command(seed: int, at: float, signals: Signals) -> str:
    words = [f"softsensor simulate --seed {seed} --start {iso(at)}"]
    if signals.lab_input:
        words.append("--lab-input")
    if signals.pump:
        words.append("--pump")
    if signals.grades:
        words.append("--grades")
    if signals.analyser:
        words.append("--analyser")
        for fault in signals.analyser.faults:
            amount = exact_duration(fault.duration) if fault.kind in ("fail", "freeze") else fault.size
            words.append(f"--analyser-fault {fault.kind},{iso(fault.start)},{amount}")
    return " ".join(words)
