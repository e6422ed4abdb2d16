"""A real Chromium: the one on PATH, or the one that the CHROMIUM setting names.

`python -m tests.support.browser` installs Debian's if there is none.
"""

import os
import shutil
import subprocess
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
_PATIENCE = 45_000  # milliseconds; other tests share the machine
CONTROL_ROOM, TABLET = {"width": 1920, "height": 1080}, {"width": 820, "height": 1180}


def _find():
    return os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")


def install():
    if not _find():
        apt = [*(["sudo"] if os.geteuid() else []), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "install", "--no-install-recommends", "chromium", "fonts-liberation"], check=True)


@contextmanager
def chromium():
    path = _find()
    assert path, "Chromium is missing; run `python -m tests.support.browser`, or set CHROMIUM to its path"
    expect.set_options(timeout=_PATIENCE)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=_QUIET) as browser:
        yield browser


@contextmanager
def visit(browser, daemon, address="/", viewport=CONTROL_ROOM, **options):
    """Opens the page. A script error, a breach of its security policy or a request to another host fails the test."""
    faults = []
    # Far from any plant in the tests, so that a time shown in the browser's own zone is noticed.
    with browser.new_context(viewport=viewport, timezone_id="Pacific/Honolulu", **options) as context:
        page = context.new_page()
        page.set_default_timeout(_PATIENCE)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(daemon.url) or faults.append(request.url))
        page.goto(daemon.url + address)
        yield page
    assert not faults, faults


if __name__ == "__main__":
    install()
