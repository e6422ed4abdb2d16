"""Secrets come from a file or the environment, never from the config itself.

People paste the secret itself into keys such as `token_env` and `password_file`. So a message names the key, and
repeats its value only if that is a file that exists.
"""

import os
from pathlib import Path
from typing import Literal

from softsensor.errors import UserError

SecretKind = Literal["password", "token"]


def read_secret(file: Path | None, env: str, kind: SecretKind = "password") -> str:
    """The secret in `file`, or else in the variable named `env`; empty when neither is configured."""
    if file is not None:
        secret = _read_file(file, kind).strip()
        place = f"the file {file}"
    elif env:
        secret = _read_variable(env, kind).strip()
        place = f"the environment variable that {kind}_env names"
    else:
        return ""
    # A line break would reach an HTTP header, and from there an error message.
    if not secret or not secret.isprintable():
        raise UserError(f"{place} does not hold a {kind}; put it there, on one line")
    return secret


def _read_file(file: Path, kind: SecretKind) -> str:
    if not os.path.exists(file):
        raise UserError(
            f"{kind}_file names no file that this user can reach; check the path and the folder's owner,"
            f" and give the file's path, not the {kind} itself"
        )
    try:
        return file.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise UserError(f"cannot read the {kind} in {file}: {cause}; check the path and its owner") from None


def _read_variable(name: str, kind: SecretKind) -> str:
    if name not in os.environ:
        raise UserError(
            f"the environment variable that {kind}_env names is not set; set it,"
            f" and give the variable's name in {kind}_env, not the {kind} itself"
        )
    return os.environ[name]
