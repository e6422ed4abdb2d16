"""The stored form of the control value's ramp and delay."""

from softsensor.adapters.store.formats.versions import Format, parse
from softsensor.core.output.control import ControlState


class _Control1(Format):
    offset: float
    ramp_from: float
    ramp_share: float
    good_since: float | None
    held: float | None


def dump_control(state: ControlState) -> str:
    return _Control1(
        offset=state.offset,
        ramp_from=state.ramp_from,
        ramp_share=state.ramp_share,
        good_since=state.good_since,
        held=state.last_value,
    ).dump()


def load_control(text: str) -> ControlState:
    stored = parse(text, "the state of the control value", _Control1)
    return ControlState(stored.offset, stored.ramp_from, stored.ramp_share, stored.good_since, stored.held)
