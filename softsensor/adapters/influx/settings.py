"""Where InfluxDB is, and how to log in."""

from pathlib import Path
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, model_validator

from softsensor.core.settings import Name, Period, Section

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class InfluxSettings(Section):
    url: str
    """The server, such as `https://historian:8086`."""
    api: Literal["v2", "v1"] = "v2"
    """`v2` for InfluxDB 2 and 3, `v1` for InfluxDB 1.x."""
    bucket: Name = "softsensor"
    """The bucket; in InfluxDB 1.x and 3, the database. It must exist."""
    org: str = ""
    """The organisation, which only InfluxDB 2 needs."""
    retention_policy: str = ""
    """InfluxDB 1.x: the retention policy, if not the database's default."""
    token_file: Path | None = None
    """File that holds the API token, for `api = "v2"`."""
    token_env: str = ""
    """Environment variable that holds the token, in place of `token_file`."""
    username: str = ""
    """User name, for `api = "v1"`."""
    password_file: Path | None = None
    """File that holds that user's password."""
    password_env: str = ""
    """Environment variable that holds the password, in place of `password_file`."""
    ca_file: Path | None = None
    """The plant's CA certificate (PEM), if the server's certificate is not signed by one that the system trusts."""
    allow_http: bool = False
    """Allow unencrypted `http://` to another machine. Data and credentials can then be read on the network."""
    timeout: Period = 10.0
    """How long to wait for a reply."""

    @model_validator(mode="after")
    def _is_safe_and_consistent(self) -> Self:
        url = urlsplit(self.url)
        faults = []
        if url.scheme not in ("http", "https") or not url.hostname or url.port == 0 or url.query or url.fragment:
            faults.append('url is not a server address; write it like "https://historian:8086"')
        elif url.scheme == "http" and url.hostname not in _LOOPBACK and not self.allow_http:
            faults.append("url is unencrypted and leaves this machine; use https://, or set allow_http = true")
        if "@" in url.netloc:
            faults.append("url holds a login; remove it, and use token_file, or username with password_file")
        if self.api == "v2" and (self.username or self.password_file or self.password_env or self.retention_policy):
            faults.append('username, password and retention_policy are for InfluxDB 1.x; set api = "v1" or remove them')
        if self.api == "v1" and (self.token_file or self.token_env):
            faults.append('a token is for the v2 API; set api = "v2", or use username with password_file')
        if self.api == "v1" and bool(self.username) != bool(self.password_file or self.password_env):
            faults.append("the login is incomplete; set username, and password_file or password_env")
        if faults:
            raise ValueError(". ".join(faults))
        return self


class InfluxAssays(Section):
    measurement: Name
    """The measurement to which the lab writes. Each point's time is the draw time."""
    field: Name = "value"
    """The field that holds the result."""
    tags: dict[Name, Name] = Field(default={})
    """Only points with these tags count, such as `{ sample_point = "outlet" }`."""
    bucket: str = ""
    """The lab's bucket or database, if not the one that we write to."""
    poll_every: Period = 60.0
    """Time between polls."""
    look_back: Period = 7 * 86400.0
    """How far back each poll looks for late and corrected results."""
