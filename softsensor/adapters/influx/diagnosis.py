"""Tries the InfluxDB settings for `softsensor check`, without writing a point."""

from softsensor.adapters.findings import Finding
from softsensor.adapters.influx.client import InfluxClient
from softsensor.adapters.influx.reading import read_assays
from softsensor.adapters.influx.settings import InfluxAssays, InfluxSettings
from softsensor.core.times import rough_duration
from softsensor.errors import UserError


def diagnose(settings: InfluxSettings) -> list[Finding]:
    try:
        with InfluxClient(settings) as client:
            client.probe()
    except UserError as error:
        return [Finding.from_error("InfluxDB", error)]
    findings = [Finding("InfluxDB", "ok", f"{settings.url} takes writes to {settings.bucket}")]
    if settings.allow_http and settings.url.lower().startswith("http:"):
        findings.append(Finding("InfluxDB", "warning", "data and login travel unencrypted", "use an https:// url"))
    return findings


def diagnose_assays(settings: InfluxSettings, lab: InfluxAssays, now: float) -> Finding:
    subject = f"InfluxDB assays {lab.measurement}.{lab.field}"
    period = rough_duration(lab.look_back)
    try:
        results = read_assays(settings, lab, now)
    except UserError as error:
        return Finding.from_error(subject, error)
    if not results:
        remedy = "check the spelling and letter case of measurement, field and tags"
        return Finding(subject, "warning", f"no result in the last {period}", remedy)
    return Finding(subject, "ok", f"{len(results)} results in the last {period}")
