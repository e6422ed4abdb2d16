"""The rules for one writer, round by round, on nodes that are a plain dictionary."""

import random

import pytest

from softsensor.adapters.opcua.writeback.claim import LONG_SILENCE, SHORT_SILENCE, Claim

STOPPED = {"value": 200.0, "status": 5.0, "ok_for_control": 0.0, "heartbeat": 9.0}


class Writer:
    def __init__(self, nodes, value, period=5, was_ours=False):
        self.nodes = nodes
        self.value = value
        self.claim = Claim(period, was_ours)
        self.wrote_at = []

    def look(self, at, shown=None, is_new_session=False):
        self.beat = self.nodes["heartbeat"]
        return self.claim.observe(dict(shown or self.nodes), at, is_new_session)

    def write(self, at):
        if self.claim.is_held:
            self.wrote_at.append(at)
            contents = {"value": self.value + at / 1000, "status": 0, "ok_for_control": 1, "heartbeat": self.beat + 1}
            for role, content in contents.items():
                self.claim.note_write(role, content, 2 if role == "value" else 0)
            self.nodes.update(contents)

    def run(self, times):
        for at in times:
            self.look(at)
            self.write(at)


@pytest.mark.parametrize("seed", range(40))
def test_a_newcomer_never_displaces_a_live_writer_whatever_their_periods(seed):
    rng = random.Random(seed)
    nodes = dict(STOPPED)
    first, second = (Writer(nodes, value, rng.choice([1, 2, 5, 30, 60])) for value in (223, 248))
    arrives = rng.randrange(300, 400)
    for at in range(1500):
        for writer in rng.sample([first, second], 2):
            if at % writer.claim.period == 0 and (writer is first or at >= arrives):
                writer.run([at])
    assert first.wrote_at == list(range(SHORT_SILENCE * first.claim.period, 1500, first.claim.period))
    assert (second.wrote_at, "another program" in second.claim.problem) == ([], True)


def test_of_two_that_start_together_and_count_in_step_one_is_left_after_a_round():
    nodes = dict(STOPPED)
    writers = [Writer(nodes, 223), Writer(nodes, 248)]
    for at in range(0, 500, 5):
        for writer in writers:
            assert not writer.look(at)
        for writer in writers:
            writer.write(at)
    assert [len(writer.wrote_at) for writer in writers] == [1, 100 - SHORT_SILENCE]


@pytest.mark.parametrize(("was_ours", "first_write"), [(True, 15), (False, LONG_SILENCE)])
def test_nodes_that_were_left_in_use_are_soon_taken_only_by_their_last_writer(was_ours, first_write):
    writer = Writer(STOPPED | {"status": 0, "ok_for_control": 1}, 223, was_ours=was_ours)
    writer.run(range(0, 100, 5))
    assert writer.wrote_at[0] == first_write


def test_one_stray_write_is_a_short_pause_and_a_second_is_a_long_one():
    writer = Writer(dict(STOPPED), 223)
    for at in range(0, 300, 5):
        if at in (100, 150):
            writer.nodes["value"] = 0
        writer.run([at])
    assert [at for at in writer.wrote_at if 90 < at < 120] == [95, 115]
    assert min(at for at in writer.wrote_at if at > 145) >= 150 + LONG_SILENCE


def test_a_gateway_that_rounds_and_lags_is_no_other_writer():
    writer = Writer(dict(STOPPED), 223, period=1)
    shown = [STOPPED] * 8
    for at in range(300):
        writer.value += 0.7
        writer.look(at, shown[-8])
        writer.write(at)
        shown.append(writer.nodes | {"value": writer.nodes["value"] // 2 * 2})
    assert writer.wrote_at == list(range(SHORT_SILENCE, 300))


@pytest.mark.parametrize(("away", "writes_at_once"), [(10, True), (200, False)])
def test_after_a_short_outage_writing_goes_on_and_after_a_long_one_another_may_have_taken_over(away, writes_at_once):
    writer = Writer(dict(STOPPED), 223)
    writer.run(range(0, 100, 5))
    writer.nodes.update(value=248, heartbeat=0)
    assert not writer.look(100 + away, is_new_session=True)
    assert writer.claim.is_held == writes_at_once
