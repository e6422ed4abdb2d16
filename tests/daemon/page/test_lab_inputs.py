"""The real daemon on the simulator's lab input and pump, with a calculated input and a second sensor that uses it."""

import pytest
from playwright.sync_api import expect

from softsensor.core.times import iso
from softsensor.simulator import nodes, saving
from softsensor.simulator.evaporator import DEFAULT_START, Evaporator
from softsensor.simulator.signals import Signals
from softsensor.simulator.sources import LivePlant
from tests.daemon.page.plant import address
from tests.support.browser import LAPTOP, confirm, press, visit
from tests.support.command_line import softsensor
from tests.support.daemon import Daemon, Simulator
from tests.support.servers import wait_until

SIGNALS = Signals(lab_input=True, pump=True)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    saving.save_history(folder, 8, 0, DEFAULT_START, signals=SIGNALS)
    (folder / "feed").mkdir()
    options = "--lockstep", "--speed=600", f"--start={iso(DEFAULT_START)}", "--lab-input", "--pump"
    with Simulator(folder, *options) as simulator:
        document = nodes.daemon_config(LivePlant(Evaporator(signals=SIGNALS)), simulator.url, folder / "state")
        own = document["sensors"]["evaporator"] | {"sample_period": "2min"}
        own["inputs"]["ratio"] = {"expression": "F2 / F1"}
        own["inputs"]["Lin"]["lab_files"] = {"folder": "feed"}
        downstream = {
            "sample_period": "2min",
            "inputs": {"T1": own["inputs"]["T1"], "twice": {"expression": "2 * evaporator"}},
        }
        daemon = Daemon(folder, document | {"sensors": {"downstream": downstream, "evaporator": own}})
        daemon.sensor = "evaporator"
        files = "--tags", folder / "tags.csv", "--tags", folder / "Lin.csv", "--assays", folder / "assays.csv"
        softsensor("import", "-c", daemon.config_file, "--sensor", "evaporator", *files)
        daemon.checked = daemon.command("check").stdout
        with daemon:
            daemon.tokens = {"engineer": daemon.token}
            daemon.wait_for(lambda view: view["status"] == "good")
            yield daemon


def feed_results(site):
    return site.get("assays", input="Lin")


def test_check_tries_the_new_signals(site):
    for words in ("evaporator tag Pump", "F2 / F1 gives 0.", "evaporator Lin lab folder", "Lab.Lin.Value"):
        assert words in site.checked


def test_each_signal_is_shown_and_another_sensor_gets_the_value_of_the_same_moment(site):
    inputs = {one["name"]: one for one in site.get()["inputs"]}
    assert inputs["ratio"]["value"] == pytest.approx(inputs["F2"]["value"] / inputs["F1"]["value"])
    assert [inputs[name]["kind"] for name in ("F1", "Lin", "ratio", "Pump")] == ["input", "lab", "calculated", "tag"]
    assert any(site.get("trend", start="1h ago")["inputs"]["ratio"])

    def pair():
        downstream, own = site.get("/status")["sensors"]
        return own["status"] == "good" and (own["value"], downstream["inputs"][-1]["value"])

    value, twice = wait_until(pair)
    assert twice == pytest.approx(2 * value)


def test_results_come_from_nodes_a_folder_and_the_command_and_never_join_the_products(site):
    (site.config_file.parent / "feed/new.csv").write_text(f"sampled_at,Lin\n{iso(DEFAULT_START - 9000)},161.5\n")
    which = "-c", site.config_file, "--sensor", "evaporator", "--input"
    typed = softsensor("assay", "add", 162.5, "--drawn-at", iso(DEFAULT_START - 5400), *which, "Lin", "--json").json()
    softsensor("assay", "retract", typed["id"], "--why", "a trial", *which, "Lin")
    assert "use one of Lin" in softsensor("assay", "list", *which, "F1", code=1).err
    wait_until(lambda: {"import", "folder", "hand", "opcua"} <= {one["source"] for one in feed_results(site)}, 120)
    assert [one["state"] for one in feed_results(site) if one["id"] == typed["id"]] == ["retracted"]
    assert min(one["value"] for one in site.get("assays")) > 200


def test_a_result_is_entered_and_corrected_on_the_page(browser, site):
    with visit(browser, site, address(site, "evaporator"), LAPTOP) as page:
        expect(page.get_by_role("row").filter(has_text="ratio")).to_contain_text("= F2 / F1")
        results = page.get_by_role("region", name="Lab results for Lin")
        press(results, "Enter Lin")
        dialog = page.get_by_role("dialog")
        dialog.get_by_label("Result").fill("159,5")
        dialog.get_by_label("Drawn at").fill("now")
        dialog.get_by_label("Sample id").fill("feed-7")
        press(dialog, "Enter result")
        press(results.get_by_role("row").filter(has_text="feed-7"), "Correct")
        dialog.get_by_label("Result").fill("160.5")
        confirm(page, "Correct", "misread")
        expect(results.get_by_role("row").filter(has_text="feed-7")).to_contain_text("160.5 g/L")
    assert [one["value"] for one in feed_results(site) if one["sample_id"] == "feed-7"] == [160.5]
