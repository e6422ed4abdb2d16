"""What an engineer can set about the OPC UA server and its nodes."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, ConfigDict, model_validator

from softsensor.core.settings import Period, Section
from softsensor.errors import UserError

NODE_ID = re.compile(
    r"(?:ns=(?P<index>[0-9]{1,5});|nsu=(?P<uri>[^;]+);)?"
    r"(?P<identifier>i=[0-9]{1,10}|s=.{1,4096}|g=[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}"
    r"|b=(?=.)(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?)"
)
MAX_ADDRESSES = 4  # of one redundant server
OneOrSeveral = str | tuple[str, ...]


def check_node_id(text: str) -> str:
    match = NODE_ID.fullmatch(text)
    number = int(match["identifier"][2:]) if match and match["identifier"][0] == "i" else 0
    if not match or number >= 2**32 or int(match["index"] or 0) >= 2**16:
        raise UserError(
            f'{text!r} is not a node id; write one such as "nsu=urn:plant;s=T1" or "ns=2;i=1001", '
            "as `softsensor browse` shows it"
        )
    return text


def _server_url(url: str) -> str:
    # The text is left out of the messages, as it may hold a password.
    if "@" in url:
        raise ValueError("the address holds a login; move it to user and password_file")
    try:
        parts = urlsplit(url)
        if parts.scheme == "opc.tcp" and parts.hostname:
            return url if parts.port else parts._replace(netloc=f"{parts.netloc.rstrip(':')}:4840").geturl()
    except ValueError:
        pass
    raise ValueError('this is not an OPC UA address; write one such as "opc.tcp://plc1:4840"')


def check_fingerprint(text: str) -> str:
    digits = re.sub(r"[:\s]", "", text).lower()
    if not re.fullmatch(r"[0-9a-f]{64}|[0-9a-f]{40}", digits):
        raise UserError(
            "a fingerprint has 64 hexadecimal digits (SHA-256) or 40 (SHA-1); copy it from the server's own settings"
        )
    return digits


def _one_or_several(check: Callable[[str], str]) -> BeforeValidator:
    """For a key that takes a list when the server is a redundant pair."""

    def checked(given: object) -> str | tuple[str, ...]:
        items = given if isinstance(given, list | tuple) else [given]
        if not 0 < len(items) <= MAX_ADDRESSES or not all(isinstance(item, str) for item in items):
            raise ValueError(f"this value cannot be used; make it text, or a list of 1 to {MAX_ADDRESSES} texts")
        texts = tuple(check(str(item)) for item in items)
        if len(set(texts)) < len(texts):
            raise ValueError("the list has the same entry twice; give each server of the pair once")
        return texts if len(texts) > 1 else texts[0]

    return BeforeValidator(checked)


def _as_tuple(given: OneOrSeveral | None) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else given or ()


def _any_case(security: object) -> object:
    return {"signandencrypt": "SignAndEncrypt", "sign": "Sign", "none": "none"}.get(str(security).lower(), security)


NodeId = Annotated[str, AfterValidator(check_node_id)]
Policy = Literal["Aes256_Sha256_RsaPss", "Aes128_Sha256_RsaOaep", "Basic256Sha256"]


class OpcUaSettings(Section):
    model_config = ConfigDict(hide_input_in_errors=True)  # a password may be put here by mistake

    url: Annotated[OneOrSeveral, _one_or_several(_server_url)]
    """The server's address, such as `opc.tcp://plc1:4840`. For a redundant pair, a list of both addresses."""
    security: Annotated[Literal["SignAndEncrypt", "Sign", "none"], BeforeValidator(_any_case)] = "SignAndEncrypt"
    """With `none`, anyone on the network can read and forge values."""
    policy: Policy | None = None
    """The security policy. If not set, the strongest that the server offers."""
    server_fingerprint: Annotated[OneOrSeveral, _one_or_several(check_fingerprint)] | None = None
    """Accept only this server certificate, or a list of them. If not set, `pki/trusted` decides."""
    strict_certificate: bool = True
    """If false, a pinned or trusted server certificate may be out of date or name another application URI."""
    user: str = ""
    """User name. With neither this nor `user_certificate`, the login is anonymous."""
    password_file: Path | None = None
    """A file that holds the user's password."""
    password_env: str = ""
    """An environment variable that holds the user's password."""
    allow_clear_password: bool = False
    """Send the password even if it would cross the network unencrypted, or go to an unverified server."""
    user_certificate: Path | None = None
    """A certificate (DER or PEM) to log in with, in place of a user name."""
    user_key: Path | None = None
    """The private key of `user_certificate`, as unencrypted PEM."""
    timeout: Period = 2.0
    """How long a read or a write may take. A node that takes longer is missing."""
    connect_timeout: Period = 10.0
    """How long a login, or a page of history, may take."""
    session_timeout: Period = 30.0
    """How long the server keeps a session that we could not close."""

    @property
    def urls(self) -> tuple[str, ...]:
        return _as_tuple(self.url)

    @property
    def is_redundant(self) -> bool:
        return len(self.urls) > 1

    @property
    def address(self) -> str:
        """As one text. It can be connected to only if there is one address, as in the settings from `per_address`."""
        return " or ".join(self.urls)

    @property
    def fingerprints(self) -> tuple[str, ...]:
        return _as_tuple(self.server_fingerprint)

    def per_address(self) -> list[Self]:
        """The settings for each server of a redundant pair, or for the only one."""
        return [self.model_copy(update={"url": url}) for url in self.urls]

    @property
    def verifies_server(self) -> bool:
        """Without security, the server's certificate still matters if a password is encrypted with it."""
        return self.security != "none" or (bool(self.user) and not self.allow_clear_password)

    @model_validator(mode="after")
    def _has_one_login(self) -> Self:
        has_password = bool(self.password_file or self.password_env)
        faults = {
            "user has no password; set password_file or password_env": self.user and not has_password,
            "a password is given with no user; set user": has_password and not self.user,
            "password_file and password_env are both set; keep one": self.password_file and self.password_env,
            "user and user_certificate are both set; keep one": self.user and self.user_certificate,
            "user_certificate and user_key go together; set both": bool(self.user_certificate) != bool(self.user_key),
        }
        if found := [fault for fault, present in faults.items() if present]:
            raise ValueError(". ".join(found))
        return self


class AssayNodes(Section):
    value_node: NodeId
    """The node that holds the latest lab result."""
    time_node: NodeId
    """The node that holds its draw time: a DateTime, ISO 8601 text or seconds since 1970."""
    settle: Period = 30.0
    """When only one of the two nodes has changed, how long to wait for the other."""
    server: str = ""
    """The name of the `[servers.NAME]` table that has the nodes. If not set, they are on `[opcua]`."""


class WriteBackNodes(Section):
    value: NodeId
    """Gets the value without bumps. It is left as it is while there is no value."""
    status: NodeId | None = None
    """Gets the status: its code (0 is good), or its word if the node holds text."""
    ok_for_control: NodeId | None = None
    """Gets true while a controller may act on the value."""
    heartbeat: NodeId | None = None
    """Counts up with each prediction that was written in full. `ok_for_control` needs it."""
    off_spec: NodeId | None = None
    """Gets true when the chance of off spec reaches 50%, and false when it falls below 30%. It needs a `spec`."""
    off_spec_chance: NodeId | None = None
    """Gets that chance, from 0 to 1."""
    ahead: NodeId | None = None
    """Gets the value one `look_ahead` from now, without bumps."""
    settled: NodeId | None = None
    """Gets the settled value, without bumps. It needs `look_ahead` too."""
    server: str = ""
    """The name of the `[servers.NAME]` table that has the nodes. If not set, they are on `[opcua]`."""

    @property
    def by_role(self) -> dict[str, str]:
        """The node ids that are set, by their keys."""
        return {role: node_id for role, node_id in self if node_id and role != "server"}

    @model_validator(mode="after")
    def _are_distinct(self) -> Self:
        nodes = list(self.by_role.values())
        if len(set(nodes)) < len(nodes):
            raise ValueError("one node is given for two outputs; give each its own")
        return self
