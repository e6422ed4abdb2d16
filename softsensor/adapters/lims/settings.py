"""Where the LIMS database is, and how to ask it for a sensor's results."""

import re
from pathlib import Path
from typing import Self
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator, model_validator

from softsensor.adapters.files import ReadOptions
from softsensor.core.settings import Period, Section

_COMMENT_OR_QUOTED = re.compile(r"""--[^\n]*|/\*.*?\*/|'[^']*'|"[^"]*\"""", re.DOTALL)
_PARAMETER = re.compile(r"(?<![:\w\\]):(\w+)")
_PERIOD_PARAMETERS = {"start", "end"}


class SqlAssays(Section):
    url: str
    """The database and user as a SQLAlchemy URL with no password, such as `postgresql://reader@lims:5432/lims`."""
    password_file: Path | None = None
    """File that holds that user's password."""
    password_env: str = ""
    """Environment variable that holds the password, in place of `password_file`."""
    query: str
    """One SELECT of the results drawn from `:start` to `:end`. See [its columns](data.md#a-lims-over-sql)."""
    parameters: dict[str, str | int | float] = Field(default={})
    """Values for the query's other parameters, such as `{ point = "outlet" }` for `:point`."""
    timezone: str = ""
    """The zone of the database's times that have no offset, if it is not plant time."""
    poll_every: Period = 60.0
    """Time between polls."""
    look_back: Period = 7 * 86400.0
    """How far back each poll looks for late and corrected results."""
    timeout: Period = 30.0
    """How long to wait for the login and the query together."""

    @field_validator("url")
    @classmethod
    def _names_a_database(cls, url: str) -> str:
        if not re.match(r"[\w+]+://", url):
            raise ValueError('this is not a database URL; write it like "postgresql://reader@lims:5432/lims"')
        if re.search(r"^[\w+]+://[^/@]*:.*@|(password|passwd|pwd)\s*=", unquote(url), re.IGNORECASE):
            raise ValueError("it holds a password; remove that, and use password_file")
        return url

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, name: str) -> str:
        return ReadOptions(timezone=name).timezone if name else ""

    @model_validator(mode="after")
    def _is_one_bounded_select(self) -> Self:
        code = _COMMENT_OR_QUOTED.sub(" ", self.query).strip().removesuffix(";")
        used = set(_PARAMETER.findall(code))
        faults = []
        if ";" in code or not re.match(r"[(\s]*(select|with)\b", code, re.IGNORECASE):
            faults.append("query must only read; write a single SELECT")
        if "start" not in used:
            faults.append("query would read the whole table at each poll; keep to draws BETWEEN :start AND :end")
        for name in sorted(used - _PERIOD_PARAMETERS - set(self.parameters)):
            faults.append(f"query has no value for :{name}; add it to parameters")
        for name in sorted(self.parameters):
            if name in _PERIOD_PARAMETERS:
                faults.append(f"parameters.{name} is set for each poll; remove it")
            elif name not in used:
                faults.append(f"parameters.{name} is not used; write :{name} in query, with no quotes around it")
        if faults:
            raise ValueError(". ".join(faults))
        return self

    def zone(self, plant_zone: ZoneInfo) -> ZoneInfo:
        return ZoneInfo(self.timezone) if self.timezone else plant_zone
