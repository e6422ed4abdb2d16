"""Assays are in order of report, so most of what was worked out for the last ones holds for the next."""

from typing import Generic, TypeVar

import numpy as np

from softsensor.numerics.types import Floats

T = TypeVar("T")


class Shelf(Generic[T]):
    """The last few results, each under the rows (n, any) that it followed from.

    It is for results whose part for each row depends only on that row and those before it.
    """

    def __init__(self, room: int) -> None:
        self._room = room
        self._kept: list[tuple[Floats, T]] = []  # the newest last

    def nearest(self, rows: Floats) -> tuple[int, T | None]:
        """The result whose rows begin as these do for longest, and for how many rows."""
        most, nearest = 0, None
        for theirs, result in reversed(self._kept):
            shared = _shared_rows(rows, theirs)
            if shared > most:
                most, nearest = shared, result
            if shared == len(rows):
                break
        return most, nearest

    def put(self, rows: Floats, result: T, continues: T | None, shared: int) -> None:
        """The result that it `continues` is dropped, if all of that one's rows are `shared`."""
        others = [(theirs, kept) for theirs, kept in self._kept if kept is not continues or len(theirs) > shared]
        self._kept = [*others, (rows, result)][-self._room :]

    def up_to(self, count: int) -> "Shelf[T]":
        """For when something else that the results depend on has changed, after so many rows."""
        shelf = Shelf[T](self._room)
        shelf._kept = [(rows[:count], result) for rows, result in self._kept]
        return shelf


def _shared_rows(rows: Floats, others: Floats) -> int:
    count = min(len(rows), len(others))
    # Bits are compared, so that a missing value equals a missing value.
    differs = (rows[:count].view(np.int64) != others[:count].view(np.int64)).ravel()
    first = int(differs.argmax())
    return first // rows.shape[1] if differs[first] else count
