"""The wheel, away from the checkout. deploy/check-install.sh tries the slower ways to install."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import httpx

TOP = Path(__file__).parents[2]


def files_in(package):
    return {path.relative_to(package) for path in package.rglob("*.*") if "__pycache__" not in path.parts}


def test_the_wheel_holds_every_file_and_runs_the_demo(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(TOP / "softsensor", source / "softsensor", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(TOP / name, source)
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, source], check=True)
    assert files_in(site / "softsensor") == files_in(source / "softsensor")

    environment = os.environ | {"PYTHONPATH": str(site)}
    command = [site / "bin/softsensor", "demo", "--seconds", "120"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True) as demo:
        try:
            page = next(line for line in demo.stdout if line.startswith("The page:")).split()[-1]
            assert "<html" in httpx.get(page, trust_env=False).text
            assert any(re.search(r"\d g/L", line) for line in demo.stdout)
        finally:
            demo.terminate()
    assert demo.returncode == 0


def test_every_dependency_is_pinned():
    project = tomllib.loads((TOP / "pyproject.toml").read_text())["project"]
    needed = {
        re.match(r"[\w-]+", need)[0] for need in project["dependencies"] + project["optional-dependencies"]["test"]
    }
    assert needed < set(re.findall(r"^([\w-]+)==", (TOP / "constraints.txt").read_text(), re.M))
