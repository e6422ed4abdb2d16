"""Every speed benchmark, one after the other: python -m benchmarks. It exits with 1 if any misses a target."""

import subprocess
import sys

RUNS = (
    ["tune"],
    ["prediction"],
    ["advice"],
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
