"""Noting samples, entering results and revising them."""

import re
from datetime import timedelta

from playwright.sync_api import expect

from tests.daemon.page.plant import MARKUP, address, in_full, plant_now, plant_time, present_value
from tests.support.browser import LAPTOP, charted, confirm, lose_one_answer, open_tab, press, visit
from tests.support.servers import wait_until


def assay_of(daemon, sample_id):
    [assay] = [assay for assay in daemon.get("/sensors/lab/assays") if assay["sample_id"] == sample_id]
    return assay


def test_a_typing_error_is_plain_to_see_until_it_is_corrected(browser, daemon):
    value = present_value(daemon, "lab")
    with visit(browser, daemon, address(daemon, "lab"), LAPTOP) as page:
        form = page.get_by_role("form", name="Lab result")
        faceplate = page.get_by_role("region", name="Estimate")
        form.get_by_label("Sample id").fill(MARKUP)
        form.get_by_label("Drawn at").fill("now")
        for typed, answer in (("2,405", "two ways"), ("abc", "not a number"), (f"{value}0,5", "Held back")):
            form.get_by_label("Result").fill(typed)
            page.keyboard.press("Enter")
            expect(form.get_by_role("status")).to_contain_text(answer)
        expect(form.get_by_role("button", name="Correct")).to_be_in_viewport(ratio=1)
        # It is marked at the edge of the chart, and does not flatten it.
        assert charted(page, "trace('held').y[0]") < 400

        page.get_by_role("link", name="sensors").click()
        expect(page.get_by_role("row", name="held back").get_by_role("link")).to_contain_text(["lab"])
        page.get_by_role("link", name="lab", exact=True).click()
        expect(faceplate.get_by_text(f"Held back: {value}0.5 g/L")).to_be_in_viewport(ratio=1)
        expect(faceplate.get_by_role("button", name="Correct")).to_be_in_viewport(ratio=1)
        drawn_at = assay_of(daemon, MARKUP)["drawn_at"]
        press(faceplate, "Correct")
        page.get_by_role("dialog").get_by_label("Result").fill(str(value))
        confirm(page, "Correct", "a zero too many")
        expect(faceplate).not_to_contain_text("Held back")

        row = open_tab(page, "Assays").get_by_role("row").filter(has_text=MARKUP)
        expect(row.get_by_role("cell").first).to_have_text(str(assay_of(daemon, MARKUP)["id"]))
        expect(row).to_contain_text(re.compile(rf"Taken Revised.*by a engineer.*it was {value}0.5 g/L"))
        for verb, outcome in (("Retract", "Retracted"), ("Force in", "Forced in")):
            press(row, verb)
            confirm(page, verb)
            expect(row).to_contain_text(outcome)
        assay = assay_of(daemon, MARKUP)
        assert (assay["value"], assay["drawn_at"], assay["decision"]) == (value, drawn_at, "forced")
        audit = open_tab(page, "Audit log")
        expect(audit.get_by_role("row").filter(has_text="a zero too many")).to_contain_text(f"{value}0.5")


def test_the_time_that_is_shown_is_stored_and_a_retry_stores_no_second_one(browser, daemon):
    with visit(browser, daemon, address(daemon, "lab", "lab"), LAPTOP, chart=False) as page:
        form = page.get_by_role("form", name="Lab result")
        form.get_by_label("Result").fill(str(present_value(daemon, "lab")))
        form.get_by_label("Sample id").fill("retried")
        now = plant_now(daemon)
        for typed in (f"{now - timedelta(days=1):%Y-%m-%d}", f"{now + timedelta(days=1):%Y-%m-%d %H:%M}"):
            form.get_by_label("Drawn at").fill(typed)
            refusal = form.locator(".not-understood").inner_text()
            page.keyboard.press("Enter")
            expect(form.get_by_role("status")).to_contain_text(refusal[:20])

        form.get_by_label("Drawn at").fill("150min ago")
        shown = form.locator(".understood b").inner_text()
        lose_one_answer(page, "**/lab/assays?")
        press(form, "Enter result")
        expect(form.get_by_role("status")).to_contain_text("may or may not be saved")
        press(form, "Enter result")
        expect(form.get_by_role("status")).to_contain_text(" g/L, drawn")
        assert in_full(plant_time(assay_of(daemon, "retried")["drawn_at"])) == shown
        expect(form.get_by_label("Drawn at")).to_be_empty()


def test_waiting_samples_keep_their_own_time_and_id(browser, daemon):
    with visit(browser, daemon, address(daemon, "files", "lab"), LAPTOP, chart=False) as page:
        form = page.get_by_role("form", name="Lab result")
        waiting = form.get_by_role("listitem")
        expect(form.get_by_role("button", name="Sample taken now")).to_be_enabled()
        form.get_by_label("Sample id").fill("outlet")
        form.get_by_role("button", name="Sample taken now").dblclick(delay=150)
        expect(waiting).to_have_count(1)
        [first] = daemon.get("/sensors/files/draws")

        form.get_by_label("Result").fill("231.7")
        press(waiting, "Fill in")
        expect(form).to_contain_text(in_full(plant_time(first["drawn_at"])))
        page.keyboard.type("240")
        expect(form.get_by_label("Result")).to_have_value("240")
        wait_until(lambda: plant_now(daemon) > plant_time(first["drawn_at"]) + timedelta(minutes=3), 45)
        press(form, "Sample taken now")
        expect(waiting).to_have_count(2)
        assert [draw["sample_id"] for draw in daemon.get("/sensors/files/draws")] == ["outlet", ""]

        press(form, "Enter result")
        expect(waiting).to_have_count(1)
        assay = daemon.get("/sensors/files/assays")[-1]
        assert (assay["value"], assay["drawn_at"], assay["sample_id"]) == (240, first["drawn_at"], "outlet")

        press(waiting, "Fill in")
        press(waiting, "Drop")
        confirm(page, "Drop", "")
        expect(waiting).to_have_count(0)
        expect(form.get_by_label("Drawn at")).to_be_empty()

        press(form, "Sample taken now")
        expect(waiting).to_have_count(1)
        [third] = daemon.get("/sensors/files/draws")
        file = f"time,value\n{third['drawn_at']},241\n"
        daemon.http.post("/api/v1/sensors/files/assay-files", content=file).raise_for_status()
        expect(waiting).to_have_count(0)


def test_a_correction_keeps_the_assays_day_and_does_not_overwrite_a_colleagues(browser, daemon):
    old = daemon.get("/sensors/lab/assays")[20]
    with visit(browser, daemon, address(daemon, "lab"), chart=False) as page:
        dialog = page.get_by_role("dialog")
        row = open_tab(page, "Assays").get_by_role("row").filter(has_text=f"{plant_time(old['drawn_at']):%m-%d %H:%M}")
        press(row, "Correct")
        later = plant_time(old["drawn_at"]).replace(minute=59, second=0)
        dialog.get_by_label("Drawn at").fill(f"{later:%H:%M}")
        expect(dialog).to_contain_text(in_full(later))

        theirs = daemon.post(f"/sensors/lab/assays/{old['id']}/correct", value=old["value"] + 1)
        dialog.get_by_label("Reason").fill("the wrong time")
        press(dialog, "Correct")
        expect(dialog.get_by_role("alert")).not_to_be_empty()
        expect(dialog.get_by_role("button", name="Correct")).to_be_disabled()
        assert daemon.get(f"/sensors/lab/assays/{old['id']}")["revision"] == theirs["revision"]


def test_results_far_outside_the_products_range_are_accepted_from_the_faceplate(browser, daemon):
    for assay in daemon.get("/sensors/shifted/assays")[-4:]:
        daemon.post(f"/sensors/shifted/assays/{assay['id']}/correct", value=assay["value"] + 100)
    with visit(browser, daemon, address(daemon, "shifted"), LAPTOP, chart=False) as page:
        faceplate = page.get_by_role("region", name="Estimate")
        expect(faceplate).to_contain_text("wait for a person")
        expect(faceplate.get_by_role("button", name="Force in").first).to_be_in_viewport(ratio=1)
        press(faceplate, "Force in")
        confirm(page, "Force in")
        expect(faceplate).not_to_contain_text("wait for a person")
