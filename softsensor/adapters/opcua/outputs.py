"""The nodes that we write to: their types, and whether we may."""

from dataclasses import dataclass

from asyncua import ua
from asyncua.ua.attribute_ids import AttributeIds

from softsensor.adapters.opcua.session import Session
from softsensor.adapters.opcua.settings import WriteBackNodes
from softsensor.adapters.opcua.values import status_problem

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
}
_WRITABLE = 1 << ua.AccessLevel.CurrentWrite


@dataclass(frozen=True)
class Output:
    node_id: str
    type: ua.VariantType
    present: object  # what it held when it was inspected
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
        return 2 if self.type == Type.Boolean else WHOLE_RANGES.get(self.type, range(2**24)).stop


async def inspect_outputs(session: Session, nodes: WriteBackNodes) -> dict[str, Output]:
    """By role. It only reads."""
    node_ids = {role: node_id for role, node_id in nodes if node_id}
    attributes = (AttributeIds.Value, AttributeIds.DataType, AttributeIds.UserAccessLevel)
    columns = [await session.read(list(node_ids.values()), attribute) for attribute in attributes]
    return {role: _output(role, node_ids[role], *row) for role, *row in zip(node_ids, *columns, strict=True)}


def _output(role: str, node_id: str, value: ua.DataValue, data_type: ua.DataValue, access: ua.DataValue) -> Output:
    declared, present = data_type.to_python(), value.to_python()
    if declared and declared.NamespaceIndex == 0 and declared.Identifier in range(1, 22):
        kind = Type(declared.Identifier)
    else:  # an abstract, enumerated or vendor's type shows in the value
        kind = value.Value.VariantType if value.Value and present is not None else _SUITED[role][0]
    problem = status_problem(data_type.StatusCode)
    if not problem and (kind not in _SUITED[role] or isinstance(present, list)):
        problem = f"its type, {'an array' if isinstance(present, list) else kind.name}, cannot hold the {role}"
    if not problem and access.to_python() is not None and not access.to_python() & _WRITABLE:
        problem = "this user may not write to it"
    return Output(node_id, kind, present, problem)
