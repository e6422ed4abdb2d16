"""softsensor check"""

from collections import Counter
from dataclasses import asdict
from typing import Annotated

import typer

from softsensor.cli.output import REFUSED, AsJson, finish
from softsensor.cli.plant_options import ConfigFile

app = typer.Typer()


@app.command(rich_help_panel="Commission")
def check(
    config: ConfigFile,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 4 if there are warnings.")] = False,
    as_json: AsJson = False,
) -> None:
    """Try everything that the daemon needs, without changing a plant value. Exits with 1 if anything fails."""
    from softsensor.commissioning import checks

    findings = []
    for finding in checks.check(config):
        findings.append(finding)
        if not as_json:
            first, *rest = finding.detail.splitlines()
            if finding.remedy:
                rest.append(f"Remedy: {finding.remedy}")
            outcome = "ok" if finding.outcome == "ok" else finding.outcome.upper()
            finish(None, False, [f"{outcome:8} {finding.subject}: {first}", *(f"{'':8} {line}" for line in rest)])
    counts = Counter(finding.outcome for finding in findings)
    answer = {"ok": not counts["failed"], "findings": [asdict(finding) for finding in findings]}
    summary = f"{counts['ok']} ok, {counts['warning']} with a warning, {counts['failed']} failed."
    finish(answer, as_json, [summary], is_fine=not (strict and counts["warning"] and not counts["failed"]))
    if counts["failed"]:
        raise typer.Exit(REFUSED)
