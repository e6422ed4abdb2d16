"""API tokens. Only their hashes are stored."""

import hashlib
import re
import secrets

from softsensor.adapters.store.records.records import Records
from softsensor.core.records import AuditEntry
from softsensor.errors import NotFoundError, UserError

# The audit log uses these for the daemon itself.
_RESERVED = ("local", "schedule", "sighup", "opcua", "folder", "influxdb", "sql")


def new_token() -> str:
    return secrets.token_hex(24)


def token_hash(token: str) -> str:
    # A token is random and long, so a slow hash would add nothing.
    return hashlib.sha256(token.encode()).hexdigest()


def add_token(records: Records, name: str, role: str, who: str, at: float) -> str:
    if not re.fullmatch(r"\w[\w .@-]{0,63}", name) or name.lower() in _RESERVED:
        raise UserError(f"{name!r} cannot name a token; use a person's or a desk's name, of letters, digits and . @ -")
    token = new_token()
    with records.transaction():
        records.add_token(name, role, token_hash(token))
        records.add_audit(AuditEntry(at, who, "", "add token", f"{name}, {role}"))
    return token


def remove_token(records: Records, name: str, who: str, at: float) -> None:
    with records.transaction():
        if not records.remove_token(name):
            raise NotFoundError(f"there is no token named {name!r}; see `softsensor token list`")
        records.add_audit(AuditEntry(at, who, "", "remove token", name))
