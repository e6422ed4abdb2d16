"""python -m benchmarks.soak [TRIAL ...]. It exits with 1 on a miss."""

import argparse
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.soak.failover import failover
from benchmarks.soak.kills import kills
from benchmarks.soak.outage import outage
from benchmarks.soak.server_faults import server_faults
from benchmarks.soak.year import year
from benchmarks.verdicts import exit_code

TRIALS = {"kills": kills, "server-faults": server_faults, "failover": failover, "outage": outage, "year": year}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("trials", nargs="*", metavar="TRIAL", help=f"of {', '.join(TRIALS)}; all by default")
chosen = parser.parse_args().trials or list(TRIALS)
if unknown := set(chosen) - set(TRIALS):
    parser.error(f"there is no trial {unknown.pop()}")
all_verdicts = []
for name in chosen:
    print(f"{name}...", flush=True)
    started = time.monotonic()
    with TemporaryDirectory() as folder:
        figures, verdicts = TRIALS[name](Path(folder))
    print(f"  {figures} ({time.monotonic() - started:.0f} s)", flush=True)
    all_verdicts += [(f"{name} [{target}]", met) for target, met in verdicts.items()]
sys.exit(exit_code(all_verdicts))
