from playwright.sync_api import expect

from tests.daemon.page.plant import address
from tests.support.browser import confirm, open_tab, press, visit


def test_each_decision_on_a_model_takes_its_notice_down_and_two_rollbacks_are_one(browser, daemon):
    with visit(browser, daemon, address(daemon, "shadow"), chart=False) as page:
        tab = open_tab(page, "Model")
        dialog = page.get_by_role("dialog")
        everything = page.get_by_role("main")
        serving = tab.locator("tr:has(.badge:text-is('Serving')) td").first
        expect(tab).to_contain_text("Model 1 waits for approval")
        expect(page.locator(".reading")).to_have_text("No value")
        press(tab, "Decline")
        confirm(page, "Decline")
        expect(tab.get_by_role("row", name="Rejected")).to_have_count(1)
        expect(everything).not_to_contain_text("waits for")

        for version in (2, 3):
            # Other assays than last time, or there would be nothing to retrain on.
            period = {"start": f"{version}d ago", "end": f"{24 * version - 9}h ago"}
            daemon.post("/sensors/shadow/events", kind="excluded", **period)
            press(tab, "Retrain")
            confirm(page, "Retrain", "")
            expect(tab.get_by_role("status")).to_contain_text(f"Model {version}: ")
            press(tab, "Approve")
            confirm(page, "Approve")
            expect(serving).to_have_text(str(version))
            expect(everything).not_to_contain_text("waits for")

        press(tab, "Roll back")
        expect(dialog).to_contain_text("Model 2 will serve in place of model 3")
        daemon.post("/sensors/shadow/rollback", why="a colleague")
        dialog.get_by_label("Reason").fill("the same worry")
        press(dialog, "Roll back")
        expect(dialog.get_by_role("alert")).to_contain_text("model 2", ignore_case=True)
        expect(dialog.get_by_role("button", name="Roll back")).to_be_disabled()
        press(dialog, "Close")
        expect(serving).to_have_text("2")

        daemon.post("/sensors/shadow/retrain")
        expect(tab.get_by_role("button", name="Retrain")).to_be_disabled()
        press(tab, "Release")
        confirm(page, "Release")
        expect(tab.get_by_role("button", name="Retrain")).to_be_enabled()
        expect(everything).not_to_contain_text("rollback")
        expect(everything).not_to_contain_text("rolled back", ignore_case=True)
