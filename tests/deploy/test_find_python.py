"""On RHEL 8 and 9, `python3` is too old, and a newer one has its version in its name."""

import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "deploy/find-python.sh"


def find_python(folder, versions, **environment):
    """Each program in `versions` is this Python, claiming to be of that version."""
    for name, version in versions.items():
        program = folder / name
        program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -Sc "import sys; sys.version_info = {version}; $2"\n')
        program.chmod(0o755)
    return subprocess.run([SCRIPT], env={"PATH": folder, **environment}, capture_output=True, text=True)


def test_an_old_python3_is_passed_over_for_a_newer_one(tmp_path):
    alone = find_python(tmp_path, {"python3": (3, 9)})
    assert (alone.returncode, "dnf install python3.11" in alone.stderr) == (1, True)
    assert find_python(tmp_path, {"python3.11": (3, 11)}).stdout == "python3.11\n"
    assert find_python(tmp_path, {"python3": (3, 12)}).stdout == "python3\n"


def test_a_python_that_is_named_is_used_or_refused(tmp_path):
    versions = {"python3": (3, 12), "old": (3, 6), "mine": (3, 11)}
    assert find_python(tmp_path, versions, PYTHON="mine").stdout == "mine\n"
    assert find_python(tmp_path, versions, PYTHON="old").returncode == 1
