"""A real Chromium: the one on PATH, or the one that the CHROMIUM setting names.

`python -m tests.support.browser` installs Debian's if there is none.
"""

import os
import shutil
import subprocess
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.servers import wait_until

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
_PATIENCE = 45_000  # milliseconds; other tests share the machine

CONTROL_ROOM = {"viewport": {"width": 1920, "height": 1080}}
LAPTOP = {"viewport": {"width": 1366, "height": 657}}
TABLET = {"viewport": {"width": 820, "height": 1180}, "has_touch": True, "is_mobile": True}
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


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
def visit(browser, daemon, address="/", screen=CONTROL_ROOM, chart=True):
    """Opens the page. A script error, a breach of its security policy or a request to another host fails the test."""
    faults = []
    # Far from any plant in the tests, so that a time shown in the browser's own zone is noticed.
    with browser.new_context(**screen, timezone_id="Pacific/Honolulu") as context:
        page = context.new_page()
        page.set_default_timeout(_PATIENCE)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(daemon.url) or faults.append(request.url))
        if not chart:  # its library takes a second to start
            context.route("**/plotly.js", lambda route: route.abort())
        page.goto(daemon.url + address)
        yield page
    assert not faults, faults


def press(within, name):
    within.get_by_role("button", name=name).first.click()


def confirm(page, verb, why="a test"):
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Reason").fill(why)
    dialog.get_by_role("button", name=verb, exact=True).click()
    expect(dialog).to_have_count(0)


def lose_one_answer(page, url):
    """The next POST to that address reaches the daemon, and its answer is lost on the way back."""

    def lose(route):
        if route.request.method != "POST":
            route.fallback()
            return
        route.fetch()
        route.abort()
        page.unroute(url, lose)

    page.route(url, lose)


def open_tab(page, title):
    page.get_by_role("navigation").get_by_role("link", name=title).click()
    return page.get_by_role("region", name=title)


def charted(page, expression):
    """Waits until the expression, which may use `chart` and `trace(name)`, is true, and returns its value."""
    script = f"""() => {{
        const chart = document.querySelector(".chart"), trace = name => chart.data.find(t => t.name === name);
        return chart?.data && ({expression});
    }}"""
    return wait_until(lambda: page.evaluate(script), _PATIENCE / 1000, expression)


if __name__ == "__main__":
    install()
