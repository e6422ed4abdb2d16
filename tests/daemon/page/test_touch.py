"""On a phone and on a tablet."""

import re

import pytest
from playwright.sync_api import expect

from tests.daemon.page.plant import address
from tests.support.browser import PHONE, TABLET, charted, open_tab, visit
from tests.support.servers import wait_until

BEYOND_THE_RIGHT_EDGE = """width => [...document.querySelectorAll("button, a, input, select")]
    .filter(control => control.getBoundingClientRect().right > width)
    .map(control => control.outerHTML)"""


def swipe_up(page, x, y):
    """Playwright itself can only tap."""
    session = page.context.new_cdp_session(page)
    session.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": x, "y": y}]})
    for distance in range(20, 160, 20):
        session.send("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": [{"x": x, "y": y - distance}]})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_a_tap_on_the_chart_reads_it_out_and_a_swipe_scrolls_the_page(browser, daemon):
    with visit(browser, daemon, "/?sensor=stop", PHONE) as page:
        page.get_by_role("button", name="7 d").tap()
        charted(page, "trace('interval').y.includes(580)")
        chart = page.locator(".chart")
        chart.tap(position={"x": 0.92 * chart.bounding_box()["width"], "y": 100})
        expect(page.locator(".readout")).to_contain_text(re.compile(r"\d\d:\d\d:\d\d · 2[\d.]+ g/L .* Good"))

        box = chart.bounding_box()
        scrolled = page.evaluate("scrollY")
        swipe_up(page, box["x"] + box["width"] / 2, box["y"] + box["height"] - 40)
        wait_until(lambda: page.evaluate("scrollY") > scrolled + 80, 30)
        expect(page.get_by_role("button", name="7 d")).to_have_attribute("aria-pressed", "true")


@pytest.mark.parametrize("screen", [PHONE, TABLET], ids=["phone", "tablet"])
def test_no_action_lies_off_the_right_edge(browser, daemon, screen):
    width = screen["viewport"]["width"]
    event = daemon.post("/sensors/stop/events", kind="excluded", start="20d ago", why="a long reason " * 9)
    with visit(browser, daemon, "/", screen, chart=False) as page:
        expect(page.get_by_role("link", name="steady")).to_be_visible()
        assert page.evaluate(BEYOND_THE_RIGHT_EDGE, width) == []
        tabs = {"steady": ("Inputs", "Assays", "Lab files", "Report", "Audit log"), "shadow": ("Model",)}
        for sensor, titles in (tabs | {"stop": ("Plant events",)}).items():
            page.goto(daemon.url + address(daemon, sensor))
            for title in titles:
                expect(open_tab(page, title).locator("td, dd").first).to_be_visible()
                assert page.evaluate(BEYOND_THE_RIGHT_EDGE, width) == [], title
                assert page.evaluate("document.documentElement.scrollWidth") <= width, title
        page.get_by_role("button", name="Instrument changed").tap()
        expect(page.get_by_role("dialog")).to_be_visible()
        assert page.evaluate(BEYOND_THE_RIGHT_EDGE, width) == []
    daemon.post(f"/sensors/stop/events/{event['id']}/cancel")
