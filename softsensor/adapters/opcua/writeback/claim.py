"""Decides whether we may write to a sensor's output nodes, so that they only ever have one writer.

The nodes are read before each round of writes, and that is all that two daemons know of each other.

- A newcomer listens first, and writes only after the nodes have stood still.
- A writer that finds something in them that it did not put there stops, and listens again.
- Once another writer has shown itself, the nodes must stand still for much longer than a restart of it takes.
"""

import math
import random
from collections import defaultdict, deque
from collections.abc import Mapping

from softsensor.core.records import Status

SHORT_SILENCE = 3  # rounds; another writer with our sample period shows in them, even if it misses a sample
LONG_SILENCE = 75.0  # seconds; it outlasts a restart of the other writer, and a sample period of one minute
_READ_BACK_LAG = 10.0  # seconds for which a gateway may go on showing what we wrote earlier

Contents = Mapping[str, float | str]  # what the nodes hold, by role; one that cannot be read is left out


def looks_in_use(contents: Contents) -> bool:
    """A writer that stops in good order leaves `ok_for_control` false and the status bad."""
    if contents.get("ok_for_control"):
        return True
    says_stopped = contents.get("status") in (None, Status.BAD.value, Status.BAD.code)
    return bool(contents.get("heartbeat")) and not says_stopped


def changed_roles(before: Contents, now: Contents) -> list[str]:
    return [role for role in now if role in before and now[role] != before[role]]


class Claim:
    def __init__(self, period: float, was_ours: bool) -> None:
        self.period = period  # between rounds
        self.is_held = False
        self.is_ours = was_ours  # No other writer is known. This is kept over a restart.
        self.problem = ""  # why we hold back, if that is more than the first few rounds of listening
        self._seen: Contents | None = None
        self._silence_needed = SHORT_SILENCE
        self._rounds = 0  # since the claim was taken, or since the nodes last changed while we listen
        self._has_been_disturbed = False
        self._last_round_at = 0.0
        self._written: dict[str, deque[tuple[float | str, float]]] = defaultdict(deque)  # with their tolerances

    def observe(self, contents: Contents, at: float, is_new_session: bool) -> bool:
        """Call it once in each round. Returns whether we have just lost nodes that a controller may rely on."""
        was_away = at - self._last_round_at > self._long_silence * self.period
        before = self._seen
        self._seen = contents
        self._last_round_at = at
        self._rounds += 1
        if before is None:
            self._arrive(contents)
        elif not self.is_held:
            self._listen(before, contents, is_new_session)
        elif role := self._foreign_role(before, contents):
            if was_away:  # long enough for another to have taken over rightly
                self.is_ours = False
                self._arrive(contents)
            elif not is_new_session:  # A restarted server, or the other one of a pair, may hold anything.
                return self._give_way(role)
        return False

    def note_write(self, role: str, content: float | str, tolerance: float) -> None:
        """`tolerance` is how far the server may round the number."""
        recent = self._written[role]
        recent.append((content, tolerance))
        while len(recent) > max(SHORT_SILENCE, _READ_BACK_LAG / self.period):
            recent.popleft()

    @property
    def _long_silence(self) -> int:
        return max(math.ceil(LONG_SILENCE / self.period), SHORT_SILENCE)

    def _arrive(self, contents: Contents) -> None:
        if self.is_ours or not looks_in_use(contents):
            self.is_ours = True
            self._start_listening(SHORT_SILENCE, "")
        else:
            self._start_listening(self._long_silence, "the write-back nodes were left in use by another writer")

    def _listen(self, before: Contents, contents: Contents, is_new_session: bool) -> None:
        if is_new_session:  # The other writer may have been cut off as we were.
            self._rounds = 0
        elif self._foreign_role(before, contents):
            self._yield_to_writer()
        elif self._rounds >= self._silence_needed:
            self.is_held = True
            self.is_ours = True
            self.problem = ""
            self._rounds = 0

    def _give_way(self, role: str) -> bool:
        """One change may be a person's or a download's. A second one soon after it is another writer's."""
        # Of two daemons that began together, the one that notices leaves quietly, and the other carries on.
        is_established = self._rounds > SHORT_SILENCE
        is_repeated = self._has_been_disturbed and self._rounds <= self._long_silence
        self._has_been_disturbed = True
        if is_established and not is_repeated:
            self._start_listening(SHORT_SILENCE, f"something else has written to the {role} node")
        else:
            self._yield_to_writer()
        return is_established

    def _yield_to_writer(self) -> None:
        self.is_ours = False
        # The random part keeps two daemons that have both given way from returning in the same round.
        rounds = self._long_silence + random.randrange(SHORT_SILENCE)
        self._start_listening(rounds, "another program writes to the write-back nodes")

    def _start_listening(self, rounds: int, problem: str) -> None:
        self.is_held = False
        self.problem = problem
        self._silence_needed = rounds
        self._rounds = 0
        self._written.clear()

    def _foreign_role(self, before: Contents, contents: Contents) -> str:
        for role in changed_roles(before, contents):
            if not any(_matches(contents[role], *written) for written in self._written[role]):
                return role
        return ""


def _matches(content: float | str, written: float | str, tolerance: float) -> bool:
    if isinstance(content, str) or isinstance(written, str):
        return content == written
    return abs(content - written) <= tolerance
