"""Secrets come from a file or the environment, never from the config itself."""

import os
from pathlib import Path

from softsensor.errors import UserError


def read_secret(file: Path | None, env: str) -> str:
    """The secret in `file`, or else in the variable named `env`; empty when neither is configured."""
    if file is not None:
        try:
            secret = file.read_text(encoding="utf-8-sig").strip()
        except (OSError, UnicodeError) as error:
            cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
            raise UserError(f"cannot read the secret in {file}: {cause}; check the path and its owner") from None
        place = f"the file {file}"
    elif env:
        secret, place = os.environ.get(env, "").strip(), f"the environment variable {env}"
    else:
        return ""
    # A line break would reach an HTTP header, and from there an error message.
    if not secret or not secret.isprintable():
        raise UserError(f"{place} does not hold a secret; put it there, on one line")
    return secret
