"""Requests to InfluxDB, with each failure put into words."""

import json
import re
import ssl
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, Self

from softsensor.adapters.influx.settings import InfluxSettings
from softsensor.adapters.secrets import read_secret
from softsensor.errors import UserError

_MAX_REQUESTS = 200  # spent on finding the bad lines of one batch
_LONGEST_REPLY = 400  # characters, in a message
_FAULT_IN_DATA = re.compile(r"unable to parse|pars\w+ (failed|error)|failed to parse|conflict|column type|retention")
_TOO_OLD = re.compile(r"(outside|beyond) (of )?(the )?retention")
# InfluxDB 3 is at its limit of databases, tables or columns. It also quotes our lines, whose notes may say anything.
_AT_A_LIMIT = re.compile(r'(?:^|"(?:error|error_message|message)": ?")([^"]*would exceed[^"]*)')
_TOO_MANY_FILES = "file limit"
_TOO_LARGE = HTTPStatus.REQUEST_ENTITY_TOO_LARGE
_UNPROCESSABLE = HTTPStatus.UNPROCESSABLE_ENTITY
_EMPTY_WRITE = re.compile(r"requires points|empty")


class InfluxError(UserError):
    """A request failed for a reason that can pass or be mended, so the data should be kept."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(f"{cause}; {remedy}")


class PeriodTooLongError(InfluxError):
    """InfluxDB 3 Core opens only so many files for one query: by default, those of about 72 hours."""


@dataclass(frozen=True)
class Refusal:
    """Lines that InfluxDB will never take. After a partial write it holds all but `count` of them."""

    lines: Sequence[str]
    count: int
    reason: str


class InfluxClient:
    """Every call blocks. Secrets are read when the client is made."""

    def __init__(self, settings: InfluxSettings) -> None:
        from influxdb_client.client.influxdb_client import InfluxDBClient  # slow to load, and often not needed

        self._settings = settings
        self._is_database_checked = False
        if settings.api == "v1":
            self._secret = read_secret(settings.password_file, settings.password_env, "password")
            token = f"{settings.username}:{self._secret}" if settings.username else ""
        else:
            self._secret = token = read_secret(settings.token_file, settings.token_env, "token")
            if not token.isascii():
                raise InfluxError("the InfluxDB token holds characters that no token has", "copy it again")
        self._client = InfluxDBClient(
            settings.url,
            token,
            org="-",
            timeout=settings.timeout * 1000,
            auth_basic=settings.api == "v1" and bool(token),
            ssl_context=_tls_context(settings),
        )

    def write(self, lines: Sequence[str]) -> list[Refusal]:
        """On return each line is either stored or among the refusals. Otherwise it raises, and all can be resent."""
        refusals = []
        parts = deque([lines] if lines else [])
        requests = 0
        while parts:
            part = parts.popleft()
            status, reply = self._write(part)
            requests += 1
            if status == HTTPStatus.NO_CONTENT:
                continue
            if dropped := _count_dropped(status, reply, len(part)):
                refusals.append(Refusal(part, dropped, reply))
            elif _is_too_old(status, reply):
                refusals += self._write_newer_lines(part, reply)
            elif not _is_about_the_lines(status, reply):
                raise self._explain(status, reply)
            elif len(part) > 1 and (status == _TOO_LARGE or requests + len(parts) < _MAX_REQUESTS):
                # The whole part was turned away. Sorting brings together the lines of a series, which fail together.
                ordered = sorted(part)
                parts += ordered[: len(part) // 2], ordered[len(part) // 2 :]
            else:
                refusals.append(Refusal(part, len(part), reply))
        return refusals

    def _write_newer_lines(self, lines: Sequence[str], reason: str) -> list[Refusal]:
        """The lines were refused together, as the oldest is outside the retention period. This finds where it ends."""
        by_time = sorted(lines, key=lambda line: int(line.rpartition(" ")[2]))
        refusals = []
        too_old = 1  # so many lines at the start are known to be too old
        sent_from = len(by_time)
        while too_old < sent_from:
            middle = (too_old + sent_from) // 2
            newer = by_time[middle:sent_from]
            status, reply = self._write(newer)
            if _is_too_old(status, reply):
                too_old = middle + 1
                continue
            if status != HTTPStatus.NO_CONTENT:
                refusals += self.write(newer)
            sent_from = middle
        return [Refusal(by_time[:too_old], too_old, reason), *refusals]

    def probe(self) -> None:
        """Tries the address, the login and the right to write, with a write that holds no point."""
        status, reply = self._write([])
        if status != HTTPStatus.NO_CONTENT and not (status == HTTPStatus.BAD_REQUEST and _EMPTY_WRITE.search(reply)):
            raise self._explain(status, reply)

    def query(self, statement: str, bucket: str = "") -> list[dict[str, Any]]:
        """The series that one InfluxQL statement gives, with times in nanoseconds."""
        policy = "" if bucket else self._settings.retention_policy
        parameters = {"db": bucket or self._settings.bucket, "rp": policy, "epoch": "ns", "q": statement}
        status, reply = self._request("GET", "/query", parameters)
        if status != HTTPStatus.OK or not reply.startswith("{"):
            raise self._explain(status, self._brief(reply))
        result = (json.loads(reply).get("results") or [{}])[0]
        if "error" in result:
            raise self._explain(status, self._brief(result["error"]))
        return list(result.get("series", []))

    def close(self) -> None:
        self._client.api_client.rest_client.pool_manager.clear()
        self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _write(self, lines: Sequence[str]) -> tuple[int, str]:
        self._require_database()
        settings = self._settings
        if settings.api == "v1":
            path = "/write"
            target = {"db": settings.bucket, "rp": settings.retention_policy}
        else:
            path = "/api/v2/write"
            target = {"bucket": settings.bucket, "org": settings.org}
        body = "\n".join(lines).encode(errors="replace")
        status, reply = self._request("POST", path, target | {"precision": "ms"}, body)
        if limit := _AT_A_LIMIT.search(reply):
            remedy = "delete databases or tables that are not needed, or raise the server's limit"
            raise InfluxError(f"InfluxDB has no room ({self._brief(limit[1])})", remedy)
        return status, self._brief(reply)

    def _require_database(self) -> None:
        """InfluxDB 3 creates a database at any write, even an empty one, so a misspelt name would go unnoticed."""
        if self._is_database_checked:
            return
        bucket = self._settings.bucket
        names = self._influxdb3_databases()
        # Through the 1.x API, a database and a retention policy together name one database.
        if names is not None and not names & {bucket, f"{bucket}/{self._settings.retention_policy}"}:
            raise InfluxError(f"InfluxDB has no database {bucket!r}", "create the database, or correct bucket")
        self._is_database_checked = True

    def _influxdb3_databases(self) -> set[str] | None:
        """None from a server that gives no such list. Earlier versions refuse an unknown database by themselves."""
        _, reply = self._request("GET", "/api/v3/configure/database", {"format": "json"})
        try:
            listed = json.loads(reply)
            return {row["iox::database"] for row in listed} if isinstance(listed, list) else None
        except (ValueError, KeyError, TypeError):
            return None

    def _request(self, method: str, path: str, parameters: dict[str, str], body: bytes = b"") -> tuple[int, str]:
        from influxdb_client.rest import ApiException
        from urllib3.exceptions import HTTPError

        try:
            response = self._client.api_client.call_api(
                path,
                method,
                query_params=[item for item in parameters.items() if item[1]],
                header_params={"Content-Type": "text/plain; charset=utf-8", "Accept": "application/json"},
                body=body,
                _preload_content=False,
                _return_http_data_only=True,
            )
            return response.status, response.data.decode(errors="replace")
        except ApiException as error:
            if error.status:
                return error.status, (error.body or b"").decode(errors="replace")
            remedy = "set ca_file to the CA that signed its certificate, and use the name on that certificate in url"
            if "CERTIFICATE" not in error.reason:
                remedy = "check that the server speaks https on that port"
            raise InfluxError(f"TLS with {self._settings.url} failed ({self._brief(error.reason)})", remedy) from None
        except (HTTPError, OSError) as error:
            cause = getattr(error.__cause__, "strerror", None) or "no reply"
            raise InfluxError(
                f"InfluxDB at {self._settings.url} cannot be reached ({cause})", "check the server, url and the network"
            ) from None

    def _brief(self, reply: str) -> str:
        """One short line without our secret. The end is kept, as it holds the count of dropped points."""
        text = " ".join((reply.replace(self._secret, "***") if self._secret else reply).split())
        if len(text) <= _LONGEST_REPLY:
            return text
        return f"{text[: _LONGEST_REPLY - 100]} … {text[-100:]}"

    def _explain(self, status: int, reply: str) -> InfluxError:
        if status == HTTPStatus.OK:
            cause = f"InfluxDB answered 200, but with a refusal ({reply})"
        else:
            cause = f"InfluxDB answered {status} ({reply or 'no reason given'})"
        if _TOO_MANY_FILES in reply:
            return PeriodTooLongError(cause, "raise the server's --query-file-limit")
        return InfluxError(cause, self._remedy(status, reply))

    def _remedy(self, status: int, reply: str) -> str:
        is_v1 = self._settings.api == "v1"
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return f"check {'username and password' if is_v1 else 'the token'}, and its rights on the bucket"
        if "retention policy" in reply:
            return "create that retention policy, or correct retention_policy"
        if status == HTTPStatus.NOT_FOUND and "page not found" in reply:
            return "check url" if is_v1 else 'check url, and set api = "v1" if the server is InfluxDB 1.x'
        if status == HTTPStatus.NOT_FOUND or "database not found" in reply:
            return "create the database, or correct bucket" if is_v1 else "create the bucket, or correct bucket and org"
        if status == HTTPStatus.TOO_MANY_REQUESTS or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            return "if this lasts, look at the server's log"
        return "check url, api, bucket and org"


def _tls_context(settings: InfluxSettings) -> ssl.SSLContext | None:
    if not settings.url.lower().startswith("https"):
        return None
    try:
        return ssl.create_default_context(cafile=settings.ca_file)
    except OSError as error:
        raise InfluxError(f"cannot read {settings.ca_file} ({error})", "set ca_file to a PEM certificate") from None


def _count_dropped(status: int, reply: str, lines: int) -> int:
    """How many lines were lost in a partial write; 0 if it was none. If the reply does not say, all may have been."""
    if "partial write" not in reply:
        return 0
    if dropped := re.search(r"dropped=(\d+)", reply):
        return max(1, int(dropped[1]))
    return lines if status in (HTTPStatus.BAD_REQUEST, _UNPROCESSABLE) else 0


def _is_too_old(status: int, reply: str) -> bool:
    """InfluxDB Cloud has answered this with each of these codes."""
    return status in (HTTPStatus.BAD_REQUEST, HTTPStatus.FORBIDDEN, _UNPROCESSABLE) and bool(_TOO_OLD.search(reply))


def _is_about_the_lines(status: int, reply: str) -> bool:
    if status == HTTPStatus.BAD_REQUEST:
        return bool(_FAULT_IN_DATA.search(reply))
    return status in (_TOO_LARGE, _UNPROCESSABLE)
