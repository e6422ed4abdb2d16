"""`make oldest`: installs the lower bound of every dependency in a scratch environment, and runs a smoke test there."""

import os
import re
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

TOP = Path(__file__).parents[2]
TEST_TOOLS = ["httpx", "hypothesis", "openpyxl", "playwright", "psutil", "pytest", "pytest-timeout"]
# Between them these call every dependency, and the daemon's test runs the whole product.
SMOKE_TESTS = [
    "tests/adapters/files",
    "tests/adapters/influx/test_reading.py",
    "tests/adapters/lims",
    "tests/adapters/opcua/test_security.py",
    "tests/adapters/test_schedule.py",
    "tests/config",
    "tests/daemon/api/test_api.py",
    "tests/studies/test_report.py",
]


def lower_bounds():
    project = tomllib.loads((TOP / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    needs = project["dependencies"] + project["optional-dependencies"]["sql"]
    return [re.sub(r">=([^,]+).*", r"==\1", need) for need in needs]


def main(tests):
    with tempfile.TemporaryDirectory() as folder:
        python = Path(folder, "bin/python")
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        install = [python, "-m", "pip", "install", "--quiet", "--no-compile", "--prefer-binary"]
        subprocess.run([*install, *lower_bounds(), *TEST_TOOLS], check=True)
        environment = os.environ | {"PYTHONPATH": str(TOP)}
        return subprocess.run([python, "-m", "pytest", "-q", *tests], cwd=TOP, env=environment).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or SMOKE_TESTS))
