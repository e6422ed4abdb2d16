"""The manual says what the product does."""

import re
from pathlib import Path

import pytest
from typer.main import get_command

from softsensor.cli.main import app
from softsensor.core.output.status import CAUSES
from softsensor.core.records import Status

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_every_status_and_cause_is_explained():
    text = (ROOT / "docs/operating.md").read_text(encoding="utf-8")
    names = [*(f"| {status} ({status.code}) |" for status in Status), *(f"`{cause}`" for cause in CAUSES)]
    assert [name for name in names if name not in text] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_commands_and_options_exist(page):
    text = page.read_text(encoding="utf-8")
    faults = [link for link in re.findall(r"\]\((?!http)([^)#]+)", text) if not (page.parent / link).exists()]
    for line in re.findall(r"(?:^|`|sudo |\$\()softsensor ([a-z][^`#\n|)]*)", text.replace("\\\n", ""), re.MULTILINE):
        command, words = get_command(app), line.split()
        while hasattr(command, "commands") and words:
            command = command.commands.get(words.pop(0))
        known = {name for option in getattr(command, "params", ()) for name in (*option.opts, *option.secondary_opts)}
        if command is None or any(
            word.startswith("--") and word.split("=")[0] not in known | {"--help"} for word in words
        ):
            faults.append(line)
    assert faults == []


def test_the_readmes_notebook_example_runs():
    [example] = re.findall(r"```python\n(.*?)```", PAGES[0].read_text(encoding="utf-8"), re.DOTALL)
    names = {}
    exec(example, names)
    assert names["model"].error < 0.1
