"""The nodes that we write to: their types, and whether we may."""

from dataclasses import dataclass

from asyncua import ua
from asyncua.ua.attribute_ids import AttributeIds
from asyncua.ua.object_ids import ObjectIds

from softsensor.adapters.opcua.session import Session
from softsensor.adapters.opcua.settings import WriteBackNodes
from softsensor.adapters.opcua.values import status_problem, tag_value

Type = ua.VariantType
WHOLE_RANGES = {
    Type.SByte: range(-(2**7), 2**7),
    Type.Byte: range(2**8),
    Type.Int16: range(-(2**15), 2**15),
    Type.UInt16: range(2**16),
    Type.Int32: range(-(2**31), 2**31),
    Type.UInt32: range(2**32),
    Type.Int64: range(-(2**63), 2**63),
    Type.UInt64: range(2**64),
}
_LARGEST_FLOAT = {Type.Float: 3.4e38, Type.Double: 1.7e308}
_NUMBERS = (Type.Double, Type.Float, *WHOLE_RANGES)
_SUITED = {  # the first is used for a node that takes any type
    "value": _NUMBERS,
    "status": (Type.Int32, Type.String, *_NUMBERS),
    "ok_for_control": (Type.Boolean, *_NUMBERS),
    "heartbeat": (Type.UInt32, Type.Boolean, *_NUMBERS),
    "off_spec": (Type.Boolean, *_NUMBERS),
    "off_spec_chance": (Type.Double, Type.Float),
    "ahead": _NUMBERS,
    "settled": _NUMBERS,
}
_CONCRETE_TYPES = range(ObjectIds.Boolean, ObjectIds.LocalizedText + 1)
_STAND_INS = {  # for a node of an abstract type that has no value yet
    ObjectIds.Number: Type.Double,
    ObjectIds.Integer: Type.Int32,
    ObjectIds.UInteger: Type.UInt32,
    ObjectIds.Enumeration: Type.Int32,
}
_HAS_SUBTYPE = ua.NodeId(ua.Int32(ObjectIds.HasSubtype))
_MAX_TYPE_DEPTH = 10
_WRITABLE = 1 << ua.AccessLevel.CurrentWrite


@dataclass(frozen=True)
class Output:
    node_id: str
    type: ua.VariantType
    problem: str  # empty if it can be written

    def encode(self, number: float) -> ua.Variant | None:
        """None if the number does not fit the node's type."""
        if self.type == Type.Boolean:
            return ua.Variant(bool(number), self.type)
        if not abs(number) <= _LARGEST_FLOAT.get(self.type, 2**64):
            return None
        if self.type in WHOLE_RANGES:
            return ua.Variant(round(number), self.type) if round(number) in WHOLE_RANGES[self.type] else None
        return ua.Variant(float(number), self.type)

    @property
    def counts_to(self) -> int:
        """Where a counter wraps to 0. Past 2²⁴ a Float no longer changes by adding 1."""
        if self.type == Type.Boolean:
            return 2
        return WHOLE_RANGES.get(self.type, range(2**24)).stop


async def read_contents(session: Session, nodes: WriteBackNodes) -> dict[str, float | str]:
    """What the nodes hold, by role. One that has neither a number nor a text is left out."""
    contents: dict[str, float | str] = {}
    for role, data in zip(nodes.by_role, await session.read(list(nodes.by_role.values())), strict=True):
        tag = tag_value(data)
        if tag.has_number:
            contents[role] = tag.number
        elif isinstance(tag.raw, str):
            contents[role] = tag.raw
    return contents


async def inspect_outputs(session: Session, nodes: WriteBackNodes) -> dict[str, Output]:
    """By role. It only reads."""
    node_ids = list(nodes.by_role.values())
    values = await session.read(node_ids)
    data_types = await session.read(node_ids, AttributeIds.DataType)
    rights = await session.read(node_ids, AttributeIds.UserAccessLevel)
    outputs = {}
    for role, node_id, value, data_type, access in zip(
        nodes.by_role, node_ids, values, data_types, rights, strict=True
    ):
        kind = await _type_to_write(session, role, data_type.to_python(), value)
        problem = status_problem(data_type.StatusCode) or _fault(role, kind, value.to_python(), access.to_python())
        outputs[role] = Output(node_id, kind, problem)
    return outputs


async def _type_to_write(
    session: Session, role: str, declared: ua.NodeId | None, value: ua.DataValue
) -> ua.VariantType:
    """`Null` if it cannot be found out."""
    standard = await _standard_type(session, declared) if declared else None
    if standard and standard in _CONCRETE_TYPES:
        return Type(standard)
    if value.Value and value.to_python() is not None:
        return value.Value.VariantType
    if standard == ObjectIds.BaseDataType:
        return _SUITED[role][0]
    return _STAND_INS.get(standard or 0, Type.Null)


async def _standard_type(session: Session, data_type: ua.NodeId) -> int | None:
    """The basic type that a vendor's own type is derived from."""
    for _ in range(_MAX_TYPE_DEPTH):
        if data_type.NamespaceIndex == 0 and data_type.Identifier in range(1, ObjectIds.Enumeration + 1):
            return int(str(data_type.Identifier))
        request = ua.BrowseDescription(data_type, ua.BrowseDirection.Inverse, _HAS_SUBTYPE)
        (result,) = await session.client.uaclient.browse(ua.BrowseParameters(NodesToBrowse=[request]))
        if not result.References:
            break
        data_type = result.References[0].NodeId
    return None


def _fault(role: str, kind: ua.VariantType, present: object, access_level: int | None) -> str:
    if kind == Type.Null:
        return "it has no value yet, and the server does not say what its type is derived from"
    if isinstance(present, list):
        return f"its type, an array, cannot hold the {role}"
    if kind not in _SUITED[role]:
        return f"its type, {kind.name}, cannot hold the {role}"
    if access_level is not None and not access_level & _WRITABLE:
        return "this user may not write to it"
    return ""
