from types import SimpleNamespace

from playwright.sync_api import expect

from tests.daemon.page.plant import address
from tests.support.browser import press, visit

HOW_TO_GET_ONE = "softsensor token add NAME --role operator"


def test_a_link_signs_in_and_its_token_is_in_no_later_address(browser, daemon):
    with visit(browser, daemon, address(daemon, "steady"), chart=False) as page:
        expect(page.get_by_role("banner")).to_contain_text("a engineer (engineer)")
        assert page.url == f"{daemon.url}/?sensor=steady"
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.reload()
        expect(page.get_by_role("banner")).to_contain_text("a engineer (engineer)")
        assert {daemon.tokens["engineer"] in url for url in requests} == {False}


def test_a_new_tab_is_signed_in_until_any_tab_signs_out_or_all_are_closed(browser, daemon):
    with visit(browser, daemon, f"/#token={daemon.tokens['lab']}", chart=False) as first:
        expect(first.get_by_role("banner")).to_contain_text("a lab (lab)")
        with first.context.expect_page() as opened:
            first.get_by_role("link", name="steady").click(modifiers=["Control"])
        second = opened.value
        expect(second.get_by_role("banner")).to_contain_text("a lab (lab)")
        press(second, "Sign out")
        expect(first.get_by_role("banner")).to_contain_text("Read only")
        second.close()

        first.get_by_label("Token").fill(daemon.tokens["lab"])
        press(first, "Sign in")
        expect(first.get_by_role("banner")).to_contain_text("a lab (lab)")
        assert daemon.tokens["lab"] not in str(first.context.storage_state())


def test_a_person_is_told_what_they_may_not_do_and_how_to_sign_in(browser, daemon):
    with visit(browser, daemon, "/?sensor=steady#retrain", chart=False) as page:
        expect(page.get_by_role("button", name="Retrain")).to_be_focused()
        page.keyboard.press("Enter")
        expect(page.get_by_role("dialog")).to_contain_text("needs a sign-in with the operator role")
        expect(page.get_by_role("dialog")).to_contain_text(HOW_TO_GET_ONE)
        page.keyboard.press("Escape")
        press(page, "Need a token?")
        expect(page.get_by_role("dialog")).to_contain_text(HOW_TO_GET_ONE)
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
        expect(page.get_by_role("main")).to_contain_text(HOW_TO_GET_ONE)
        page.get_by_label("Token").fill(daemon.tokens["lab"])
        press(page, "Sign in")
        expect(page.get_by_role("heading", name=f"{len(daemon.config.sensors)} sensors")).to_be_visible()
        press(page, "Sign out")
        expect(page.get_by_role("main")).to_contain_text("Reading needs a token")
