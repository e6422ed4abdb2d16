"""The kinds of value in requests and answers, with their limits."""

from typing import Annotated, Literal

from fastapi import Path
from pydantic import Field, PlainSerializer, StringConstraints

from softsensor.core.assays.intake import LONGEST_SAMPLE_ID
from softsensor.core.times import iso

Role = Literal["viewer", "lab", "operator", "engineer"]
Time = Annotated[float, PlainSerializer(iso, return_type=str), Field(description="ISO 8601, in UTC")]
TypedTime = Annotated[
    str, Field(max_length=64, description='ISO 8601 (plant time if it has no offset), "14:30", "2h ago" or "now"')
]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
_ONE_LINE = r"^[^\x00-\x1f\x7f-\x9f]*$"
SampleId = Annotated[str, Field(max_length=LONGEST_SAMPLE_ID, pattern=_ONE_LINE)]
Name = Annotated[str, Field(max_length=200, pattern=_ONE_LINE)]
Reason = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=500, pattern=_ONE_LINE),
    Field(description="For the audit log"),
]
Id = Annotated[int, Path(ge=1, lt=2**63)]
