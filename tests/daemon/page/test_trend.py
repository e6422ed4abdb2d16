import re
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.daemon.page.plant import address, plant_now
from tests.support.browser import charted, press, visit
from tests.support.servers import wait_until


def drag(page, start, end, before_letting_go=lambda: None):
    """Between two shares of the chart's width."""
    box = page.locator(".chart").bounding_box()
    page.mouse.move(box["x"] + start * box["width"], box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + end * box["width"], box["y"] + 100, steps=3)
    before_letting_go()
    page.mouse.up()


def shown_period(page, shorter_than):
    """Waits for the chart to show such a period, and returns its start and end."""
    return charted(page, f"(([start, end]) => end - start < {shorter_than} && [start, end])(chart.layout.xaxis.range)")


def test_polling_keeps_typing_a_selection_and_a_zoom(browser, daemon):
    with visit(browser, daemon, address(daemon, "steady")) as page:

        def poll_for_a_while():
            with page.expect_response(re.compile("/trend")):
                pass
            expect(page.locator("time")).not_to_have_text(page.locator("time").inner_text())

        drawn = {datetime.fromisoformat(assay["drawn_at"]).timestamp() for assay in daemon.get("assays")}
        assert set() < set(charted(page, "trace('taken').x")) <= drawn
        drag(page, 0.2, 0.6, poll_for_a_while)
        expect(page.get_by_role("button", name="Back to live")).to_be_visible()
        start, end = shown_period(page, shorter_than=12 * 3600)
        assert end - start > 8 * 3600
        page.locator(".chart .point").first.hover(force=True)
        expect(page.locator(".readout")).to_contain_text(re.compile(r"Assay [\d.]+ g/L, drawn .* Taken"))

        page.get_by_role("heading", name="steady").select_text()
        poll_for_a_while()
        assert page.evaluate("String(getSelection())").strip() == "steady"
        page.get_by_label("Result (g/L)").press_sequentially("24")
        poll_for_a_while()
        page.keyboard.type("1")
        expect(page.get_by_label("Result (g/L)")).to_have_value("241")
        assert charted(page, "chart.layout.xaxis.range") == pytest.approx([start, end], abs=1)


def test_the_closest_zoom_has_a_line_and_no_drag_reaches_the_future(browser, daemon):
    with visit(browser, daemon, "/?sensor=steady") as page:
        press(page, "1 h")
        shown_period(page, shorter_than=3601)
        charted(page, "trace('estimate').y.filter(Boolean).length > 12")
        drag(page, 0.92, 0.93)
        start, end = shown_period(page, shorter_than=1800)
        times = charted(page, "trace('estimate').x.filter((_, row) => trace('estimate').y[row] != null)")
        assert len([at for at in times if start <= at <= end]) >= 5

        press(page, "8 h")
        charted(page, "chart.layout.xaxis.range[1] - chart.layout.xaxis.range[0] > 7 * 3600")
        drag(page, 0.8, 1.008)
        _, end = shown_period(page, shorter_than=3 * 3600)
        assert end <= plant_now(daemon).timestamp()


def test_a_stops_wide_interval_does_not_flatten_the_trend(browser, daemon):
    with visit(browser, daemon, "/?sensor=stop") as page:
        press(page, "7 d")
        low, high = charted(page, "trace('interval').y.includes(580) && chart.layout.yaxis.range")
        assert low < 235 < 245 < high
        assert (245 - 235) / (high - low) > 0.4
        assert charted(page, "trace('not good').x.length > 0")


def test_a_stalled_trend_says_so_and_moves_again_soon_after(browser, daemon):
    with visit(browser, daemon, "/?sensor=steady") as page:
        trend = page.get_by_role("region", name="Trend")
        charted(page, "true")
        stalled = []
        page.route("**/trend?*", lambda route: stalled.append(route), times=1)
        expect(trend).to_contain_text("Not live: this trend ends at")
        stalled[0].continue_()
        released_at = plant_now(daemon).timestamp()
        wait_until(lambda: charted(page, "trace('estimate').x.at(-1)") > released_at + 120, 45)
        expect(trend).not_to_contain_text("Not live")


def test_times_and_ticks_follow_the_plants_clock_changes(browser, daemon):
    script = """async ([zone, times]) => {
        const { state } = await import("/page/client/state.js");
        const { toSecond } = await import("/page/text/time.js");
        const { ticks } = await import("/page/trend/ticks.js");
        state.status = { ...state.status, timezone: zone };
        return [times.map(at => toSecond(at)), [8, 30, 200].map(most => ticks(times[0], times.at(-1), most))];
    }"""
    with visit(browser, daemon) as page:
        expect(page.locator("time")).to_be_visible()
        for zone, day in ("Europe/Berlin", "03-28"), ("America/St_Johns", "10-31"), ("UTC", "12-31"):
            times = [datetime.fromisoformat(f"2026-{day}T00:00Z").timestamp() + 1800 * n for n in range(96)]
            texts, axes = page.evaluate(script, [zone, times])
            assert texts == [f"{datetime.fromtimestamp(at, ZoneInfo(zone)):%Y-%m-%d %H:%M:%S}" for at in times]
            for ticks in axes:
                places = [tick["at"] for tick in ticks]
                assert len(places) > 3
                assert places == sorted(set(places))
                assert all(tick["label"] in str(datetime.fromtimestamp(tick["at"], ZoneInfo(zone))) for tick in ticks)


def test_the_browser_may_keep_the_chart_library_and_gets_no_file_from_outside_the_page(daemon):
    first = daemon.http.get("/page/plotly.js")
    assert first.headers["cache-control"] == "no-cache"
    assert daemon.http.get("/page/plotly.js", headers={"If-None-Match": first.headers["etag"]}).status_code == 304
    assert daemon.http.get("/page/..%2Fapi%2Fpage.py").status_code == 404
