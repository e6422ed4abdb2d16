"""The manual says what the product does."""

import re
from pathlib import Path

import pytest
from typer.main import get_command

from softsensor.cli.main import app
from softsensor.core.output.reference import reference
from tests.support.studies import run

ROOT = Path(__file__).parent.parent
README = ROOT / "README.md"
MANUAL = sorted(ROOT.glob("docs/*.md"))
each_page = pytest.mark.parametrize("page", [README, *MANUAL], ids=lambda page: page.name)


def text_of(page):
    return page.read_text(encoding="utf-8")


def anchors(page):
    """The anchors that GitHub makes of a page's headings."""
    prose = re.sub(r"```.*?```", "", text_of(page), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def leads_somewhere(link, page):
    file, _, anchor = link.partition("#")
    target = page.parent / file if file else page
    return target.exists() and (not anchor or anchor in anchors(target))


def is_a_command(line):
    command, words = get_command(app), line.split()
    while hasattr(command, "commands") and words:
        command = command.commands.get(words.pop(0))
    if command is None:
        return False
    known = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
    used = {word.split("=")[0] for word in words if word.startswith("--")}
    return used <= known | {"--help"}


def run_example(page, heading):
    """Runs the first Python example below a heading, and returns its variables."""
    _, below = text_of(page).split(f"# {heading}\n")
    variables = {}
    exec(re.search(r"```python\n(.*?)```", below, re.DOTALL)[1], variables)
    return variables


def test_the_table_of_statuses_is_current():
    table = re.search(r"<!-- statuses -->(.*)<!-- /statuses -->", text_of(ROOT / "docs/operating.md"), re.DOTALL)[1]
    remedy = (
        "run `python -m softsensor.core.output.reference`, and put its output in docs/operating.md, "
        "between <!-- statuses --> and <!-- /statuses -->"
    )
    assert table.strip() == reference().strip(), remedy


def test_the_readme_lists_every_page():
    assert [page.name for page in MANUAL if f"(docs/{page.name})" not in text_of(README)] == []


@each_page
def test_links_lead_to_a_page_and_a_heading(page):
    links = re.findall(r"\]\((?!http)([^)]+)", text_of(page))
    assert [link for link in links if not leads_somewhere(link, page)] == []


@each_page
def test_commands_and_options_exist(page):
    text = text_of(page).replace("\\\n", "")
    lines = re.findall(r"(?:^|`|sudo |\$ |\$\()softsensor ([a-z][^`#\n|)]*)", text, re.MULTILINE)
    assert [line for line in lines if not is_a_command(line)] == []


def test_the_readmes_notebook_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("simulate", "--history", "simulated", "--days", 10, "--start", "2026-01-01")
    scores = run_example(README, "softsensor")["result"].scores
    assert (scores["rmse"] < scores["last_lab_rmse"], (tmp_path / "Lout.json").exists()) == (True, True)


def test_the_real_models_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("simulate", "--history", "simulated", "--days", 10, "--start", "2026-01-01")
    example = run_example(ROOT / "docs/studies.md", "The real model in a notebook")
    scores, values = example["result"].scores, example["values"]["value"]
    assert scores["rmse"] < scores["last_lab_rmse"]
    assert example["why"]["change"].sum() == pytest.approx(values.iloc[-1] - values.iloc[-60])


def test_the_tuning_example_runs():
    example = run_example(ROOT / "docs/studies.md", "Tuning in a notebook")
    assert example["lower"] < 242.5 < example["upper"]


def test_the_simulators_examples_run():
    studies = ROOT / "docs/studies.md"
    assert len(run_example(studies, "From Python")["month"].assays) > 150
    assert run_example(studies, "A site's signals from Python")["day"].feed_assays
    assert 5 < run_example(studies, "The true step response")["response"][-1] < 9
