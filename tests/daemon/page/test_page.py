"""The operator page in real Chromium, against the real daemon and simulator."""

import re
import signal
from datetime import datetime, timedelta
from types import SimpleNamespace
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from softsensor.adapters.store.records.tokens import add_token
from softsensor.core.times import iso
from softsensor.simulator import nodes
from softsensor.simulator.evaporator import DEFAULT_START, Evaporator
from softsensor.simulator.sources import LivePlant
from softsensor.studies.plant import input_readings
from tests.support.browser import TABLET, charted, chromium, confirm, open_tab, press, visit
from tests.support.daemon import Daemon, Simulator

ZONE = ZoneInfo("Asia/Kolkata")
MARKUP = "<img src=x onerror=alert(1)> & <b>#?%"
ODD = MARKUP + "W" * 60
NUMBER = re.compile(r"^\d{3}\.\d+ g/L$")


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    """Each test that changes a sensor has one to itself. The odd one has 40 inputs and no history."""
    folder, plant = tmp_path_factory.mktemp("page"), Evaporator(0, DEFAULT_START - 10 * 86400)
    history = plant.record(10)
    with Simulator(folder, "--lockstep", "--speed=120", f"--start={iso(DEFAULT_START)}") as simulator:
        document = nodes.daemon_config(LivePlant(plant), simulator.url, folder / "state")
        usual = document["sensors"]["evaporator"] | {"sample_period": "1min"}
        del usual["assay_nodes"]
        trained = {"steady": usual, "lab": usual, "works": usual, "shadow": usual | {"approval": True}}
        inputs = {f"{ODD}{n}": {"node": nodes.node_id("T1" if n < 39 else "gone"), "unit": MARKUP} for n in range(40)}
        odd = {"sample_period": "1min", "unit": MARKUP, "inputs": inputs}
        daemon = Daemon(folder, document | {"timezone": ZONE.key, "sensors": trained | {ODD: odd}})
        for name in trained:
            daemon.import_history(input_readings(history.tags, daemon.config.sensors[name]), history.assays, name)
        with daemon.open_store() as store:
            daemon.tokens = {
                role: add_token(store.records, f"a {role}", role, "test", 0) for role in ("lab", "engineer")
            }
        with daemon:
            daemon.wait_for(lambda view: view["value"])
            yield daemon


def address(daemon, sensor, role="engineer"):
    return f"/?{urlencode({'sensor': sensor})}#token={daemon.tokens[role]}"


def plant_time(text):
    return datetime.fromisoformat(text).astimezone(ZONE)


def test_the_link_signs_in_and_shows_the_value_in_plant_time(browser, daemon):
    with visit(browser, daemon, address(daemon, "steady")) as page:
        expect(page.locator(".reading")).to_have_text(NUMBER)
        assert page.url == f"{daemon.url}/?sensor=steady"
        expect(page.get_by_role("banner")).to_contain_text("Simulated data")
        shown = datetime.fromisoformat(page.locator("time").inner_text()).replace(tzinfo=ZONE)
        assert abs(plant_time(daemon.get("/status")["now"]) - shown) < timedelta(minutes=25)
        expect(page.get_by_role("row", name="F2")).to_contain_text(re.compile(r"\+[\d.]+ g/L per t/h"))
        drawn = {datetime.fromisoformat(assay["drawn_at"]).timestamp() for assay in daemon.get("assays")}
        assert set() < set(charted(page, "trace('taken').x")) <= drawn
        expect(open_tab(page, "Report")).to_contain_text("No tolerance is set")

        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.reload()
        expect(page.get_by_role("banner")).to_contain_text("a engineer (engineer)")
        assert {daemon.tokens["engineer"] in url for url in requests} == {False}


def test_a_role_is_told_what_it_may_not_do(browser, daemon):
    with visit(browser, daemon, "/?sensor=steady#retrain", chart=False) as page:
        expect(page.get_by_role("button", name="Retrain")).to_be_focused()
        page.keyboard.press("Enter")
        expect(page.get_by_role("dialog")).to_contain_text("needs a sign-in with the operator role")
        page.keyboard.press("Escape")
        for token, answer in (("wröng", "The token is not known"), (daemon.tokens["lab"], "a lab (lab)")):
            page.get_by_label("Token").fill(token)
            page.keyboard.press("Enter")
            expect(page.locator("body")).to_contain_text(answer)
        expect(page.get_by_role("button", name="Enter result")).to_be_enabled()
        expect(page.get_by_role("button", name="Retrain")).to_be_disabled()
        press(page, "Sign out")
        expect(page.get_by_role("button", name="Enter result")).to_be_disabled()


def test_where_reading_needs_a_token_the_page_asks_for_one(browser, daemon):
    # Reads are open only under the daemon's own names.
    by_another_name = SimpleNamespace(url=daemon.url.replace("127.0.0.1", "plant.localhost"))
    with visit(browser, by_another_name) as page:
        expect(page.get_by_role("main")).to_contain_text("Reading needs a token")
        page.get_by_label("Token").fill(daemon.tokens["lab"])
        press(page, "Sign in")
        expect(page.get_by_role("heading", name="5 sensors")).to_be_visible()
        press(page, "Sign out")
        expect(page.get_by_role("main")).to_contain_text("Reading needs a token")


def test_times_and_ticks_follow_the_plants_clock_changes(browser, daemon):
    script = """async ([zone, times]) => {
        const [{ state }, { ticks, toSecond }] = await Promise.all([import("/page/state.js"), import("/page/time.js")]);
        state.status = { ...state.status, timezone: zone };
        return [times.map(at => toSecond(at)), [8, 30, 200].map(most => ticks(times[0], times.at(-1), most))];
    }"""
    with visit(browser, daemon) as page:
        for zone, day in ("Europe/Berlin", "03-28"), ("America/St_Johns", "10-31"), ("UTC", "12-31"):
            times = [datetime.fromisoformat(f"2026-{day}T00:00Z").timestamp() + 1800 * n for n in range(96)]
            texts, axes = page.evaluate(script, [zone, times])
            assert texts == [f"{datetime.fromtimestamp(at, ZoneInfo(zone)):%Y-%m-%d %H:%M:%S}" for at in times]
            for ticks in axes:
                places = [tick["at"] for tick in ticks]
                assert len(places) > 3
                assert places == sorted(set(places))
                assert all(t["label"] in str(datetime.fromtimestamp(t["at"], ZoneInfo(zone))) for t in ticks)


def test_a_sample_is_noted_mistyped_corrected_retracted_and_forced_in(browser, daemon, tmp_path):
    with visit(browser, daemon, address(daemon, "lab")) as page:
        expect(page.locator(".reading")).to_have_text(NUMBER)
        form, value = page.get_by_role("form", name="Lab result"), round(daemon.get("/sensors/lab")["value"])
        press(form, "Sample taken now")
        press(form, "Fill in")
        [draw] = daemon.get("/sensors/lab/draws")
        expect(form.get_by_label("Drawn at")).to_have_value(f"{plant_time(draw['drawn_at']):%Y-%m-%d %H:%M:%S}")
        for typed, answer in (
            ("2,405", "two ways"),
            ("abc", "not a number"),
            (f"{value}0,5", f"Held back: {value}0.5"),
        ):
            form.get_by_label("Result").fill(typed)
            page.keyboard.press("Enter")
            expect(form.get_by_role("status")).to_contain_text(answer)
        expect(form.get_by_role("button", name="Fill in")).to_have_count(0)
        # The typing error is marked at the edge of the chart, and does not flatten it.
        assert charted(page, "trace('held').y[0]") < 400

        tab = open_tab(page, "Assays")
        row = tab.get_by_role("row").filter(has_text="by hand")
        press(row, "Correct")
        page.get_by_role("dialog").get_by_label("Result").fill(str(value))
        confirm(page, "Correct", "a zero too many")
        expect(row).to_contain_text("Taken")
        expect(form).not_to_contain_text("Held back")
        for verb, outcome in (("Retract", "Retracted"), ("Force in", "Forced in")):
            press(row, verb)
            confirm(page, verb)
            expect(row).to_contain_text(outcome)
        assay = daemon.get("/sensors/lab/assays")[-1]
        assert (assay["value"], assay["drawn_at"], assay["decision"]) == (value, draw["drawn_at"], "forced")

        file = tmp_path / "Lab results.csv"
        for text, answer in (
            ("", file.name),
            (f"time,value\n{iso(DEFAULT_START - 1234)},{value}\n", "1 new, 0 corrected"),
        ):
            file.write_text(text)
            press(tab, "Upload")
            page.get_by_role("dialog").get_by_label("Lab file").set_input_files(file)
            press(page.get_by_role("dialog"), "Upload")
            expect(page.get_by_role("dialog").last).to_contain_text(answer)
            page.keyboard.press("Escape")
        expect(open_tab(page, "Audit log").get_by_role("row", name="Correct assay")).to_contain_text("a zero too many")


def test_a_model_is_approved_retrained_and_rolled_back(browser, daemon):
    with visit(browser, daemon, address(daemon, "shadow"), chart=False) as page:
        tab = open_tab(page, "Model")
        serving = tab.locator("tr:has(.badge:text-is('Serving')) td").first
        expect(tab).to_contain_text("Model 1 waits in shadow")
        expect(page.locator(".reading")).to_have_text("No value")
        press(tab, "Decline")
        confirm(page, "Decline")
        expect(tab.get_by_role("row", name="Rejected")).to_have_count(1)
        for version in (2, 3):
            # Other assays than last time, or there would be nothing to retrain on.
            daemon.post(
                "/sensors/shadow/events", kind="excluded", start=f"{version}d ago", end=f"{24 * version - 9}h ago"
            )
            press(tab, "Retrain")
            confirm(page, "Retrain", "")
            expect(tab.get_by_role("status")).to_contain_text(f"Model {version}: ")
            press(tab, "Approve")
            confirm(page, "Approve")
            expect(serving).to_have_text(str(version))
        press(tab, "Roll back")
        confirm(page, "Roll back")
        expect(serving).to_have_text("2")
        press(tab, "Release")
        confirm(page, "Release")
        assert not daemon.get("/sensors/shadow")["held"]


def test_maintenance_and_service_show_in_the_status(browser, daemon):
    with visit(browser, daemon, address(daemon, "works")) as page:
        status, tab, dialog = page.locator(".status"), open_tab(page, "Plant events"), page.get_by_role("dialog")
        press(tab, "Input in maintenance")
        dialog.get_by_label("Input").select_option("T2")
        dialog.get_by_label("From").fill("yesterdayish")
        dialog.get_by_label("Reason").fill(MARKUP)
        press(dialog, "Declare")
        expect(dialog.get_by_role("alert")).to_contain_text("is not a time")
        expect(dialog.get_by_label("Reason")).to_have_value(MARKUP)
        dialog.get_by_label("From").fill("1h ago")
        confirm(page, "Declare", MARKUP)
        expect(status).to_contain_text(re.compile("Uncertain.*T2 is in maintenance.*What to do: Check the instrument"))
        expect(tab.get_by_role("row", name="In force")).to_contain_text(MARKUP)
        press(tab, "End")
        confirm(page, "End")
        expect(status).not_to_contain_text("maintenance")

        press(page, "Take out of service")
        press(dialog, "Take out of service")
        expect(dialog.get_by_label("Reason")).to_be_focused()
        assert daemon.get("/sensors/works")["in_service"]
        confirm(page, "Take out of service")
        expect(status).to_contain_text("Out of service")
        expect(page.locator(".reading")).to_have_text("No value")
        assert charted(page, "trace('estimate').y.at(-1) === null && trace('not good').x.length > 0")


def test_polling_keeps_typing_a_selection_and_a_zoom(browser, daemon):
    with visit(browser, daemon, address(daemon, "steady")) as page:

        def poll_for_a_while():
            with page.expect_response(re.compile("/trend")):
                pass
            expect(page.locator("time")).not_to_have_text(page.locator("time").inner_text())

        charted(page, "true")
        box = page.locator(".chart").bounding_box()
        page.locator(".chart .point").first.hover(force=True)
        expect(page.locator(".readout")).to_contain_text(re.compile(r"Assay [\d.]+ g/L, drawn .* Taken"))
        page.mouse.move(box["x"] + 300, box["y"] + 100)
        page.mouse.down()
        page.mouse.move(box["x"] + 600, box["y"] + 100, steps=3)
        poll_for_a_while()
        page.mouse.up()
        expect(page.get_by_role("button", name="Back to live")).to_be_visible()
        start, end = charted(page, "chart.layout.xaxis.range")
        assert 3 < (end - start) / 3600 < 7

        page.get_by_role("heading", name="steady").select_text()
        poll_for_a_while()
        assert page.evaluate("String(getSelection())").strip() == "steady"
        page.get_by_label("Result (g/L)").press_sequentially("24")
        poll_for_a_while()
        page.keyboard.type("1")
        expect(page.get_by_label("Result (g/L)")).to_have_value("241")
        assert charted(page, "chart.layout.xaxis.range") == pytest.approx([start, end], abs=1)


def test_the_abnormal_comes_first_and_odd_names_stay_text_on_a_tablet(browser, daemon):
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
        press(rows.last, "Chart")
        expect(page.locator(".annotation-text").last).to_have_text(f"{ODD}38, {MARKUP}")
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= TABLET["width"]


def test_a_daemon_that_hangs_is_reported_and_its_number_is_withdrawn(browser, daemon):
    with visit(browser, daemon, address(daemon, "steady"), chart=False) as page:
        expect(page.locator(".reading")).to_have_text(NUMBER)
        daemon.process.send_signal(signal.SIGSTOP)
        try:
            expect(page.get_by_role("alert")).to_contain_text("No contact with the daemon")
            expect(page.locator(".reading")).to_have_text("No value")
            expect(page.get_by_role("row", name="F2")).to_contain_text("Unknown")
            expect(page.get_by_role("button", name="Enter result")).to_be_disabled()
            assert not re.search(r"\d{3}\.\d", page.locator(".faceplate").inner_text())
        finally:
            daemon.process.send_signal(signal.SIGCONT)
        expect(page.locator(".reading")).to_have_text(NUMBER)
        expect(page.get_by_role("alert")).not_to_contain_text("No contact")


def test_the_browser_may_keep_the_chart_library_and_gets_no_other_file(daemon):
    first = daemon.http.get("/page/plotly.js")
    assert first.headers["cache-control"] == "no-cache"
    assert daemon.http.get("/page/plotly.js", headers={"If-None-Match": first.headers["etag"]}).status_code == 304
    assert daemon.http.get("/page/..%2Fapi%2Fpage.py").status_code == 404
