"""Every benchmark of speed and accuracy, one after the other: python -m benchmarks

With PLANTS=DIR in the environment, those that take real plants get the folders in DIR. With AGAINST=DIR, the backtest
is compared with the checkout in DIR. It exits with 1 if any misses a target.
"""

import os
import subprocess
import sys
from pathlib import Path

folder, checkout = os.environ.get("PLANTS"), os.environ.get("AGAINST")
plants = [str(tags.parent) for tags in sorted(Path(folder).glob("*/tags.csv"))] if folder else []
if folder and not plants:
    sys.exit(f"{folder} has no folder with a tags.csv")

RUNS = (
    ["backtest", *plants, *(["--against", checkout] if checkout else [])],
    ["accuracy", *plants],
    ["search", *plants],
    ["advice"],
    ["signals"],
    ["lab_inputs"],
    ["tune", *plants],
    ["real_solves"],
    ["prediction"],
    ["formula"],
    ["files"],
    ["store"],
    ["store", "--scale", "10"],
    ["page"],
    ["daemon"],
)

missed = []
for name, *options in RUNS:
    print(f"\n== {' '.join([name, *options])}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *options], check=False).returncode:
        missed.append(name)
sys.exit(f"Targets were missed in: {', '.join(missed)}" if missed else 0)
