"""What the page's tests know about the daemon that they share."""

import re
from datetime import datetime
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from tests.support.servers import wait_until

ZONE = ZoneInfo("Asia/Kolkata")
MARKUP = "<img src=x onerror=alert(1)> & <b>#?%"
ODD = MARKUP + "W" * 60  # the name of a sensor
A_VALUE = re.compile(r"^\d{3}(\.\d+)? g/L$")


def address(daemon, sensor, role="engineer"):
    return f"/?{urlencode({'sensor': sensor})}#token={daemon.tokens[role]}"


def plant_time(iso_text):
    return datetime.fromisoformat(iso_text).astimezone(ZONE)


def plant_now(daemon):
    return plant_time(daemon.get("/status")["now"])


def in_full(moment):
    """As a time field shows what it understood."""
    return f"{moment:%A} {moment.day} {moment:%B %Y, %H:%M:%S}"


def present_value(daemon, sensor):
    """A lab result that the sensor will find likely."""
    return round(wait_until(lambda: daemon.get(f"/sensors/{sensor}")["value"], 60))
