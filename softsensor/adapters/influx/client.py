"""Requests to InfluxDB, with each failure put into words."""

import json
import re
import ssl
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from softsensor.adapters.influx.settings import InfluxSettings
from softsensor.adapters.secrets import read_secret
from softsensor.errors import UserError

_MAX_REQUESTS = 200  # spent on finding the bad lines of one batch
_FAULT_IN_DATA = re.compile(r"unable to parse|pars\w+ (failed|error)|failed to parse|conflict|column type|retention")
_EMPTY_WRITE = re.compile(r"requires points|empty")


class InfluxError(UserError):
    """A request failed for a reason that can pass or be mended, so the data should be kept."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(f"{cause}; {remedy}")
        self.cause, self.remedy = cause, remedy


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
        if settings.api == "v1":
            self._secret = read_secret(settings.password_file, settings.password_env)
            token = f"{settings.username}:{self._secret}" if settings.username else ""
        else:
            self._secret = token = read_secret(settings.token_file, settings.token_env)
            if not token.isascii():
                raise InfluxError("the InfluxDB token holds characters that no token has", "copy it again")
        try:
            tls = (
                ssl.create_default_context(cafile=settings.ca_file)
                if settings.url.lower().startswith("https")
                else None
            )
        except OSError as error:
            raise InfluxError(f"cannot read {settings.ca_file} ({error})", "set ca_file to a PEM certificate") from None
        basic = settings.api == "v1" and bool(token)
        timeout = settings.timeout * 1000
        self._client = InfluxDBClient(settings.url, token, org="-", timeout=timeout, auth_basic=basic, ssl_context=tls)

    def write(self, lines: Sequence[str]) -> list[Refusal]:
        """On return each line is either stored or among the refusals. Otherwise it raises, and all can be resent."""
        refusals, parts, requests = [], deque([lines] if lines else []), 0
        while parts:
            part = parts.popleft()
            status, reply = self._write("\n".join(part))
            requests += 1
            if status == 204:
                continue
            dropped = re.search(r"dropped=(\d+)", reply)
            if "partial write" in reply and (status in (400, 422) or dropped):
                refusals.append(Refusal(part, max(1, int(dropped[1])) if dropped else len(part), reply))
            elif status not in (413, 422) and not (status == 400 and _FAULT_IN_DATA.search(reply)):
                raise self._explain(status, reply)
            elif len(part) > 1 and (status == 413 or requests + len(parts) < _MAX_REQUESTS):
                # The whole part was turned away. Sorting brings together the lines of a series, which fail together.
                ordered = sorted(part)
                parts += ordered[: len(part) // 2], ordered[len(part) // 2 :]
            else:
                refusals.append(Refusal(part, len(part), reply))
        return refusals

    def probe(self) -> None:
        """Tries the address, the login and the right to write, with a write that holds no point."""
        status, reply = self._write("")
        if status != 204 and not (status == 400 and _EMPTY_WRITE.search(reply)):
            raise self._explain(status, reply)

    def query(self, statement: str, bucket: str = "") -> list[dict[str, Any]]:
        """The series that one InfluxQL statement gives, with times in nanoseconds."""
        policy = "" if bucket else self._settings.retention_policy
        parameters = {"db": bucket or self._settings.bucket, "rp": policy, "epoch": "ns", "q": statement}
        status, reply = self._request("GET", "/query", parameters)
        if status != 200 or not reply.startswith("{"):
            raise self._explain(status, self._brief(reply))
        result = (json.loads(reply).get("results") or [{}])[0]
        if "error" in result:
            raise InfluxError(f"InfluxDB refused a query ({self._brief(result['error'])})", "check the bucket's name")
        return list(result.get("series", []))

    def close(self) -> None:
        self._client.api_client.rest_client.pool_manager.clear()
        self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _write(self, text: str) -> tuple[int, str]:
        settings = self._settings
        if settings.api == "v1":
            path, target = "/write", {"db": settings.bucket, "rp": settings.retention_policy}
        else:
            path, target = "/api/v2/write", {"bucket": settings.bucket, "org": settings.org}
        status, reply = self._request("POST", path, target | {"precision": "ms"}, text.encode(errors="replace"))
        return status, self._brief(reply)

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
        return text if len(text) <= 400 else f"{text[:300]} … {text[-100:]}"

    def _explain(self, status: int, reply: str) -> InfluxError:
        v1 = self._settings.api == "v1"
        if status in (401, 403):
            remedy = f"check {'username and password' if v1 else 'the token'}, and its rights on the bucket"
        elif "retention policy" in reply:
            remedy = "create that retention policy, or correct retention_policy"
        elif status == 404 and "page not found" in reply:
            remedy = "check url" if v1 else 'check url, and set api = "v1" if the server is InfluxDB 1.x'
        elif status == 404:
            remedy = f"create the {'database' if v1 else 'bucket'}, or correct {'bucket' if v1 else 'bucket and org'}"
        elif status == 429 or status >= 500:
            remedy = "if this lasts, look at the server's log"
        else:
            remedy = "check url, api, bucket and org"
        return InfluxError(f"InfluxDB answered {status} ({reply or 'no reason given'})", remedy)
