"""Times the operator page in Chromium on 30 days of simulated 5 s samples. `python -m benchmarks.page [--inputs 40]`

It exits with 1 if the 30-day trend takes a second or more.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil
from playwright.sync_api import Page

from softsensor.core.times import iso
from softsensor.simulator import nodes
from softsensor.simulator.evaporator import DEFAULT_START
from tests.support.browser import chromium, visit
from tests.support.daemon import Daemon, Simulator
from tests.support.stored import DAY, assay, noisy_samples

DAYS, PERIOD, ASSAY_EVERY, ROUNDS = 30, 5, 4 * 3600, 9

# Presses the button, if one is named. It ends at the first frame after the estimate's line spans that many days.
PAINTED = """async ([label, days]) => {
    const frame = () => new Promise(requestAnimationFrame);
    const began = label ? performance.now() : 0;
    [...document.querySelectorAll("button")].find(button => button.textContent === label)?.click();
    function paintedDays() {
        const times = document.querySelector(".chart")?.data?.find(trace => trace.name === "estimate").x ?? [];
        return Math.round((times.at(-1) - times[0]) / 86400);
    }
    while (paintedDays() !== days) await frame();
    await frame();
    return (performance.now() - began) / 1000;
}"""


def fill(daemon: Daemon, inputs: tuple[str, ...]) -> None:
    start = DEFAULT_START - DAYS * DAY
    with daemon.open_store() as store:
        for number, at in enumerate(range(int(start), int(DEFAULT_START), ASSAY_EVERY), 1):
            store.samples.append(noisy_samples(ASSAY_EVERY // PERIOD, at, PERIOD, daemon.sensor, inputs))
            store.samples.maintain(at)
            store.records.add_assay(daemon.sensor, assay(number, at + 60, 50 + number % 3), at, "bench")


def cpu_seconds() -> float:
    """Of the daemon, the simulator and the browser together."""
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))


def time_trend(page: Page) -> tuple[float, float]:
    page.evaluate(PAINTED, ["24 h", 1])
    time.sleep(0.5)
    before = cpu_seconds()
    return page.evaluate(PAINTED, [f"{DAYS} d", DAYS]), cpu_seconds() - before


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", type=int, default=5)
    inputs = tuple(f"tag{number}" for number in range(parser.parse_args().inputs))
    with tempfile.TemporaryDirectory() as name, Simulator(Path(name), f"--start={iso(DEFAULT_START)}") as simulator:
        sensor = {"inputs": {tag: {"node": nodes.node_id("T1")} for tag in inputs}, "min_assays": 400}
        document = {"simulated": True, "opcua": {"url": simulator.url, "security": "none"}, "sensors": {"Lout": sensor}}
        daemon = Daemon(Path(name), document)
        fill(daemon, inputs)
        with daemon, chromium() as browser, visit(browser, daemon) as page:
            print(f"first visit, until the chart is painted: {page.evaluate(PAINTED, ['', 1]):.2f} s")
            page.reload()
            print(f"later visit: {page.evaluate(PAINTED, ['', 1]):.2f} s")
            walls, cpus = zip(*(time_trend(page) for _ in range(ROUNDS)), strict=True)
    median = statistics.median(walls)
    print(f"{DAYS}-day trend, click to paint: median {median:.2f} s, {min(walls):.2f} to {max(walls):.2f} s")
    print(f"its CPU time, daemon and browser together: median {statistics.median(cpus):.2f} s")
    return int(median >= 1)


if __name__ == "__main__":
    sys.exit(main())
