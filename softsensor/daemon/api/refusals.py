"""Gives every error one shape, in words that a person can act on."""

from collections.abc import Mapping
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from starlette.exceptions import HTTPException

from softsensor.adapters.store.database import StoreError
from softsensor.errors import ConflictError, NotFoundError, UserError

REFUSALS = (UserError, HTTPException, RequestValidationError)
_STATUS_CODES = {NotFoundError: 404, ConflictError: 409, StoreError: 503}
_MOST_FAULTS = 10
_FIELDS = {"why": "the reason", "drawn_at": "the draw time", "sample_id": "the sample id", "value": "the value"}
# By pydantic's type of error. Its own words serve for the rest.
_FAULTS = {
    "missing": "is missing",
    "extra_forbidden": "is not a field of this request; /openapi.json describes what to send",
    "string_too_long": "is too long; use at most {max_length} characters",
    "string_pattern_mismatch": "has a line break or another control character; remove it",
    "string_unicode": "has a character that cannot be stored; remove it",
    "float_type": "is not a valid number; write it with digits and a decimal point",
    "finite_number": "is not a finite number; write it with digits and a decimal point",
    "json_invalid": "is not valid JSON; /openapi.json describes what to send",
}


async def refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _answer(error.detail, error.status_code, error.headers)
    if isinstance(error, RequestValidationError):
        return _answer(". ".join(_in_words(fault) for fault in error.errors()[:_MOST_FAULTS]), 422)
    return _answer(str(error), next((code for kind, code in _STATUS_CODES.items() if isinstance(error, kind)), 422))


def _answer(message: str, status: int, headers: Mapping[str, str] | None = None) -> Response:
    # Backticks mark a command in a terminal, but are noise on the page.
    text = message.replace("`", '"').encode(errors="replace").decode()
    return JSONResponse({"error": text}, status, headers)


def _in_words(fault: Mapping[str, Any]) -> str:
    field = ".".join(part for part in fault["loc"][1:] if isinstance(part, str))
    subject = _FIELDS.get(field, field or "the request")
    if words := _FAULTS.get(fault["type"]):
        return f"{subject} {words.format_map(fault.get('ctx', {}))}"
    return f"{subject}: {fault['msg']}"
