"""The faceplate and the overview, and the plant events that show in them."""

import re
import signal
from datetime import datetime, timedelta

from playwright.sync_api import expect

from tests.daemon.page.plant import A_VALUE, MARKUP, ODD, ZONE, address, in_full, plant_now, plant_time
from tests.support.browser import TABLET, charted, confirm, lose_one_answer, open_tab, press, visit


def test_the_value_is_shown_in_plant_time_with_its_inputs_and_report(browser, daemon):
    with visit(browser, daemon, "/?sensor=steady", chart=False) as page:
        before = plant_now(daemon) - timedelta(seconds=1)
        page.reload()
        expect(page.locator(".reading")).to_have_text(A_VALUE)
        expect(page.get_by_role("banner")).to_contain_text("Simulated data")
        shown = datetime.fromisoformat(page.locator("time").inner_text()).replace(tzinfo=ZONE)
        assert before <= shown <= plant_now(daemon)
        expect(page.get_by_role("row", name="F2")).to_contain_text(re.compile(r"\+[\d.]+ g/L per t/h"))

        report = open_tab(page, "Report")
        expect(report).to_contain_text("No tolerance is set")
        start = before.replace(second=0) - timedelta(days=2)
        report.get_by_label("From").fill(f"{start:%Y-%m-%d %H:%M}")
        expect(report).to_contain_text(in_full(start))


def test_a_daemon_that_hangs_is_reported_and_its_number_is_withdrawn(browser, daemon):
    with visit(browser, daemon, address(daemon, "steady"), chart=False) as page:
        expect(page.locator(".reading")).to_have_text(A_VALUE)
        daemon.process.send_signal(signal.SIGSTOP)
        try:
            expect(page.get_by_role("alert")).to_contain_text("No contact with the daemon")
            expect(page.locator(".reading")).to_have_text("No value")
            expect(page.get_by_role("row", name="F2")).to_contain_text("Unknown")
            expect(page.get_by_role("region", name="Trend")).to_contain_text("Not live")
            expect(page.get_by_role("button", name="Enter result")).to_be_disabled()
            assert not re.search(r"\d{3}\.\d", page.locator(".faceplate").inner_text())
        finally:
            daemon.process.send_signal(signal.SIGCONT)
        expect(page.locator(".reading")).to_have_text(A_VALUE)
        expect(page.get_by_role("alert")).not_to_contain_text("No contact")
        expect(page.get_by_role("region", name="Trend")).not_to_contain_text("Not live")


def test_the_abnormal_comes_first_and_odd_names_stay_text(browser, daemon):
    with visit(browser, daemon, "/?sensor=nothing", TABLET) as page:
        expect(page.get_by_role("main")).to_contain_text('There is no sensor named "nothing"')
        names = page.get_by_role("main").get_by_role("link").all_inner_texts()
        assert names.index(ODD) < [name.split()[0] for name in names].index("steady")
        page.get_by_label("Find a sensor").fill("ONERROR")
        expect(page.get_by_role("main").get_by_role("link")).to_have_text([ODD])
        page.get_by_role("link", name=ODD).click()
        expect(page.locator(".status")).to_contain_text("0 of 30 assays")
        rows = page.get_by_role("region", name="Inputs").locator("tbody tr")
        expect(rows).to_have_count(40)
        expect(rows.first).to_contain_text(f"{ODD}39")
        expect(page.get_by_role("region", name="Estimate")).to_contain_text("“softsensor check”")
        expect(page.locator("body")).not_to_contain_text("`")
        press(rows.last, "Chart")
        expect(page.locator(".annotation-text").last).to_have_text(f"{ODD}38, {MARKUP}")
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= TABLET["viewport"]["width"]


def test_maintenance_is_declared_once_and_a_colleagues_end_is_not_overwritten(browser, daemon):
    with visit(browser, daemon, address(daemon, "works"), chart=False) as page:
        faceplate = page.get_by_role("region", name="Estimate")
        tab = open_tab(page, "Plant events")
        dialog = page.get_by_role("dialog")
        press(tab, "Input in maintenance")
        dialog.get_by_label("Input").select_option("T2")
        dialog.get_by_label("From").fill("yesterdayish")
        dialog.get_by_label("Reason").fill(MARKUP)
        press(dialog, "Declare")
        expect(dialog.get_by_role("alert")).to_contain_text("is not a time")
        expect(dialog.get_by_label("Reason")).to_have_value(MARKUP)

        dialog.get_by_label("From").fill("1h ago")
        shown = dialog.locator(".understood b").inner_text()
        lose_one_answer(page, "**/works/events?")
        press(dialog, "Declare")
        expect(dialog.get_by_role("alert")).to_contain_text("may or may not be saved")
        confirm(page, "Declare", MARKUP)
        [event] = [event for event in daemon.get("/sensors/works/events") if event["kind"] == "maintenance"]
        assert in_full(plant_time(event["start"])) == shown
        expect(faceplate).to_contain_text(re.compile("T2 is in maintenance.*What to do: "))
        expect(faceplate.get_by_text("T2 is in maintenance")).to_have_count(1)
        expect(tab.get_by_role("row", name="In force")).to_contain_text(MARKUP)

        press(tab.get_by_role("row", name="In force"), "End")
        ended = daemon.post(f"/sensors/works/events/{event['id']}/end", end="10min ago")
        press(dialog, "End")
        expect(dialog.get_by_role("alert")).not_to_be_empty()
        expect(dialog.get_by_role("button", name="End")).to_be_disabled()
        assert ended in daemon.get("/sensors/works/events")
        press(dialog, "Close")
        expect(faceplate).not_to_contain_text("maintenance")


def test_a_cleaning_later_today_is_shown_as_such_and_planned(browser, daemon):
    with visit(browser, daemon, address(daemon, "works"), chart=False) as page:
        tab = open_tab(page, "Plant events")
        dialog = page.get_by_role("dialog")
        press(tab, "Cleaning")
        start = plant_now(daemon).replace(second=0) + timedelta(hours=3)
        dialog.get_by_label("From").fill(f"{start:%H:%M}")
        dialog.get_by_label("Until").fill(f"{start + timedelta(hours=2):%H:%M}")
        expect(dialog.locator(".understood b")).to_have_text([in_full(start), in_full(start + timedelta(hours=2))])
        confirm(page, "Declare")
        press(tab.get_by_role("row", name="Planned"), "Withdraw")
        confirm(page, "Withdraw")
        expect(tab.get_by_role("row", name="Cancelled")).to_contain_text(f"{start:%Y-%m-%d %H:%M}")


def test_leaving_service_needs_a_reason_and_the_return_says_how_long_control_waits(browser, daemon):
    with visit(browser, daemon, address(daemon, "works")) as page:
        dialog = page.get_by_role("dialog")
        expect(page.locator(".reading")).to_have_text(A_VALUE)
        press(page, "Take out of service")
        for no_reason in ("", "   "):
            dialog.get_by_label("Reason").fill(no_reason)
            press(dialog, "Take out of service")
            expect(dialog.get_by_label("Reason")).to_be_focused()
        assert daemon.get("/sensors/works")["in_service"]
        confirm(page, "Take out of service", "pasted\twith a tab")
        expect(page.locator(".status")).to_contain_text("Out of service")
        expect(page.locator(".reading")).to_have_text("No value")
        assert charted(page, "trace('estimate').y.at(-1) === null")

        press(page, "Return to service")
        confirm(page, "Return to service")
        expect(page.get_by_role("region", name="Estimate")).to_contain_text(
            re.compile(r"Not OK: [^.]*\d+(\.\d)? (min|h)")
        )
