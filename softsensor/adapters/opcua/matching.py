"""Finds the server's tag that a historian's name stands for."""

import re
from collections import defaultdict
from collections.abc import Iterable

from softsensor.adapters.files.columns import fold
from softsensor.adapters.opcua.browsing import Tag

_LEVELS = re.compile(r"[./\\:]+")
_PI_SERVER = re.compile(r"^\\\\[^\\]+\\")
_DESCRIPTION = re.compile(r"(?<=\S)(\s*[(\[]|, ).*")
# A control system keeps an instrument's reading in a part of its tag.
_READINGS = ("pv", "value")


def _levels(text: str) -> tuple[str, ...]:
    return tuple(fold(level) for level in _LEVELS.split(text.replace('"', "")) if level)


def match_tags(names: Iterable[str], tags: Iterable[Tag]) -> dict[str, list[Tag]]:
    """For each name, the tags whose path or node id ends in it. `Flow` is `Feed/Flow`, but never `Steam flow`."""
    by_ending: dict[tuple[str, ...], dict[str, Tag]] = defaultdict(dict)
    for tag in tags:
        for levels in (_levels(tag.path), _levels(tag.node.partition(";s=")[2])):
            for start in range(len(levels)):
                by_ending[levels[start:]][tag.node] = tag
    return {name: _best(name, by_ending) for name in names}


def _best(name: str, by_ending: dict[tuple[str, ...], dict[str, Tag]]) -> list[Tag]:
    whole = _PI_SERVER.sub("", name)
    for levels in (_levels(whole), _levels(_DESCRIPTION.sub("", whole))):
        for ending in (levels, *((*levels, part) for part in _READINGS)):
            if levels and (found := list(by_ending.get(ending, {}).values())):
                return found
    return []
