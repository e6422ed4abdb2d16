"""Lists and searches a server's tags."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from asyncua import ua
from asyncua.ua.attribute_ids import AttributeIds
from asyncua.ua.object_ids import ObjectIds

from softsensor.adapters.opcua.errors import PlantError
from softsensor.adapters.opcua.session import Session
from softsensor.adapters.opcua.values import is_absent, status_name, status_problem, tag_value

OBJECTS = f"i={ObjectIds.ObjectsFolder}"
MAX_NODES = 200_000
_NODES_PER_REQUEST = 50
_MAX_EMPTY_PAGES = 20  # for one folder
_SERVER = ua.NodeId(ua.Int32(ObjectIds.Server))
_HAS_PROPERTY = ua.NodeId(ua.Int32(ObjectIds.HasProperty))
_HIERARCHICAL = ua.NodeId(ua.Int32(ObjectIds.HierarchicalReferences))
_BROWSE_LIMIT = f"i={ObjectIds.Server_ServerCapabilities_OperationLimits_MaxNodesPerBrowse}"


@dataclass(frozen=True)
class Tag:
    path: str
    node: str
    value: float | str | None
    unit: str
    problem: str  # why it cannot be an input now


@dataclass(frozen=True)
class Listing:
    tags: list[Tag]
    complete: bool  # false if a limit of ours was reached, or the server kept a part back


@dataclass
class _Place:
    node: ua.NodeId
    path: str
    is_tag: bool = False
    unit_node: str = ""


class _Children(NamedTuple):
    references: list[ua.ReferenceDescription]
    complete: bool


async def browse(session: Session, search: str = "", root: str = OBJECTS, limit: int = 500) -> Listing:
    """The tags below `root` whose path or node id holds every word of `search`, nearest first."""
    async with session.within(None):
        start = session.resolve(root)
        about = (await session.read([root], AttributeIds.NodeClass))[0]
        if start is None or status_problem(about.StatusCode):
            raise PlantError(f"{root}: {status_problem(about.StatusCode)}", "browse from the top to find it")
        is_tag = about.to_python() == ua.NodeClass.Variable
        top = _Place(start, str(start.Identifier) if is_tag else "", is_tag)
        places, complete = await _walk(session, top, search.casefold().split(), limit)
        node_ids = [session.name(place.node) for place in places]
        values = await session.read(node_ids)
        units = await session.read([place.unit_node for place in places])
    return Listing(list(map(_tag, places, node_ids, values, units)), complete)


async def _walk(session: Session, top: _Place, words: list[str], limit: int) -> tuple[list[_Place], bool]:
    size = min((await session.read([_BROWSE_LIMIT]))[0].to_python() or _NODES_PER_REQUEST, _NODES_PER_REQUEST)
    seen = {(node.NamespaceIndex, node.Identifier) for node in (top.node, _SERVER)}  # references can form loops
    waiting = deque([top])
    found: list[_Place] = []
    saw_all = True
    while waiting and len(found) <= limit and len(seen) < MAX_NODES:
        parents = [waiting.popleft() for _ in range(min(size, len(waiting)))]
        for parent, (references, complete) in zip(parents, await _children(session, parents), strict=True):
            saw_all = saw_all and complete
            text = f"{parent.path} {session.name(parent.node).partition(';')[2]}".casefold()
            if parent.is_tag and all(word in text for word in words):
                found.append(parent)
            for reference in references:
                node = reference.NodeId
                key = (node.NamespaceIndex, node.Identifier)
                if reference.BrowseName.Name == "EngineeringUnits":
                    parent.unit_node = session.name(node)
                elif key not in seen and reference.ReferenceTypeId != _HAS_PROPERTY:
                    seen.add(key)
                    path = f"{parent.path}/{reference.DisplayName.Text or reference.BrowseName.Name}".removeprefix("/")
                    waiting.append(_Place(node, path, reference.NodeClass == ua.NodeClass.Variable))
    return found[:limit], saw_all and not waiting and len(found) <= limit


async def _children(session: Session, parents: Sequence[_Place]) -> list[_Children]:
    wanted = ua.NodeClass.Object | ua.NodeClass.Variable
    requests = [
        ua.BrowseDescription(
            parent.node, ua.BrowseDirection.Forward, _HIERARCHICAL, True, wanted, ua.BrowseResultMask.All
        )
        for parent in parents
    ]
    results = await session.client.uaclient.browse(ua.BrowseParameters(NodesToBrowse=requests))
    children = [await _follow_pages(session, result) for result in results]
    # A server has few continuation points, so the large folders that got none are asked for one by one.
    for index, result in enumerate(results):
        if status_name(result.StatusCode) == "BadNoContinuationPoints" and len(parents) > 1:
            children[index] = (await _children(session, [parents[index]]))[0]
    return children


async def _follow_pages(session: Session, result: ua.BrowseResult) -> _Children:
    references = list(result.References or [])
    empty_pages = 0
    while result.ContinuationPoint and len(references) < MAX_NODES and empty_pages < _MAX_EMPTY_PAGES:
        request = ua.BrowseNextParameters(False, [result.ContinuationPoint])
        result = (await session.client.uaclient.browse_next(request))[0]
        if result.References:
            references += result.References
        else:
            empty_pages += 1
    # A reference may lead to a node that is gone, and nothing is missed there.
    was_refused = not result.StatusCode.is_good() and not is_absent(result.StatusCode)
    return _Children(references, complete=not was_refused and not result.ContinuationPoint)


def _tag(place: _Place, node_id: str, data: ua.DataValue, unit: ua.DataValue) -> Tag:
    tag = tag_value(data)
    shown = str(tag.raw)[:200] if isinstance(tag.raw, str | datetime) else None
    units = unit.to_python()
    unit_name = units.DisplayName.Text if isinstance(units, ua.EUInformation) else units
    value = tag.number if tag.has_number else shown
    return Tag(place.path, node_id, value, unit_name if isinstance(unit_name, str) else "", tag.problem)
