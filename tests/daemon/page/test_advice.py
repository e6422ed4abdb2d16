import re

import pytest
from playwright.sync_api import expect

from softsensor.simulator.evaporator import DEFAULT_START
from tests.daemon.page.test_trend import drag
from tests.support.browser import charted, open_tab, press, visit
from tests.support.stored import DAY


def test_the_faceplate_and_the_trend_show_the_spec_and_what_is_on_its_way(browser, daemon):
    with visit(browser, daemon, "/?sensor=advised") as page:
        faceplate = page.get_by_role("region", name="Estimate")
        facts = r"Spec230 to 250 g/LChance of off spec.*%In 15 min2\d\d.*Settles at2\d\d"
        expect(faceplate).to_contain_text(re.compile(facts))
        assert charted(page, "trace('spec').y.filter(Boolean)") == [230, 230, 250, 250]
        times = charted(page, "trace('outlook')?.x")
        assert times[-1] - times[0] == 7200
        assert charted(page, "chart.layout.xaxis.range[1]") == pytest.approx(times[-1], abs=900)
        expect(open_tab(page, "Model")).to_contain_text(re.compile(r"C = [\d.]+, σ = [\d.]+"))

        page.route("**/status?*", lambda route: route.abort())
        expect(faceplate).not_to_contain_text("Chance of off spec")
        expect(faceplate).not_to_contain_text("Settles at")


def test_a_dragged_period_is_explained(browser, daemon):
    with visit(browser, daemon, "/?sensor=advised") as page:
        press(page, "1 h")
        charted(page, "chart.layout.xaxis.range[1] - chart.layout.xaxis.range[0] < 7200 && trace('outlook')")
        charted(page, "trace('estimate').y.filter(Boolean).length > 8")
        drag(page, 0.3, 0.66)
        why = page.get_by_role("region", name="Why it moved")
        expect(why).to_contain_text("The lab's corrections")
        expect(page.locator(".caption")).to_contain_text(re.compile(r"Moved [-+]?[\d.]+ g/L: "))
        whole, parts = why.evaluate("""tab => [
            tab.querySelector("p b").innerText,
            [...tab.querySelectorAll("tbody td:nth-child(2)")].map(cell => cell.innerText),
        ]""")
        assert sum(map(float, parts)) == pytest.approx(float(whole.split()[0]), abs=0.4)


def test_what_if_answers_on_the_trend_and_declines_with_the_reason(browser, daemon):
    with visit(browser, daemon, "/?sensor=advised#whatif") as page:
        tab = page.get_by_role("region", name="What if")

        def ask(label, text):
            tab.get_by_label(label).fill(text)
            press(tab, "Ask")

        tab.locator("[name=input]").select_option("F2")
        ask("Change, or new setting", "+1%")
        expect(tab).to_contain_text(re.compile(r"F2 from [\d.]+ to [\d.]+ t/h.*Settled"))
        settled = charted(page, "trace('what if')?.y.at(-1)")
        ask("Change, or new setting", "+90%")
        expect(tab).to_contain_text("outside the range that the assays cover")
        charted(page, "!trace('what if')")
        tab.locator("[name=question]").select_option("Which setting reaches a value?")
        ask("Value to reach", f"{settled:.0f}")
        expect(tab).to_contain_text(re.compile(rf"Settled{settled:.0f}(\.0+)? ±"))


def test_limits_that_go_by_grade_are_drawn_where_they_held(browser, daemon):
    with visit(browser, daemon, "/?sensor=graded") as page:
        press(page, "7 d")
        times, limits = charted(page, "trace('spec').y.includes(234) && [trace('spec').x, trace('spec').y]")
        change = DEFAULT_START - DAY
        drawn = {(limit, at >= change) for at, limit in zip(times, limits, strict=True) if limit}
        assert drawn == {(234, False), (246, False), (238, True)}
