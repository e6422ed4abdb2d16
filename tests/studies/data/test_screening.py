import numpy as np
import pytest

from softsensor.core.records import LabResult
from softsensor.core.signals.readings import TagSeries
from softsensor.studies.data.screening import in_words, screen_tags

TIMES = 1.7e9 + 3600.0 * np.arange(80)


def export(count=300, seed=0):
    """Simulated tags, half of which drift."""
    x = np.random.default_rng(seed).normal(size=(count, len(TIMES)))
    x[::2] = 0.3 * x[::2].cumsum(axis=1)
    return {f"t{number}": 50 + values for number, values in enumerate(x)}


def screened(tags, target, keep=()):
    series = {name: tag if isinstance(tag, TagSeries) else TagSeries(TIMES, tag) for name, tag in tags.items()}
    results = [LabResult(at, value, at + 1800) for at, value in zip(TIMES, target, strict=True)]
    return {finding.tag: finding for finding in screen_tags(series, results, keep)}


def noise(size):
    return size * np.random.default_rng(9).normal(size=len(TIMES))


@pytest.mark.parametrize("seed", range(3))
def test_good_inputs_among_many_are_not_suspected(seed):
    tags = export(1000, seed)
    assert screened(tags, (tags["t1"] - tags["t2"] + noise(0.1)).round(2)) == {}


@pytest.mark.parametrize(
    ("formula", "named"),
    [
        (lambda a, b: 1.8 * a + 32, {"t3"}),
        (lambda a, b: a - b + noise(0.004), {"t3", "t7"}),
        (lambda a, b: (a - b).round(1), {"t3", "t7"}),
        (lambda a, b: a**9 / b**9, {"t3", "t7"}),
    ],
)
def test_the_tags_that_the_target_was_calculated_from_are_left_out(formula, named):
    tags = export()
    findings = screened(tags, formula(tags["t3"], tags["t7"]))
    assert set(findings) == named
    assert all(finding.kind == "leak" and finding.is_left_out for finding in findings.values())


def test_a_kept_leak_stays_with_a_warning():
    tags = export()
    findings = screened(tags, tags["t3"] - tags["t7"], keep=["t3"])
    assert (findings["t3"].may_flatter, findings["t7"].may_flatter) == (True, False)


def test_what_shows_only_later_is_a_warning_and_changes_no_input():
    tags = export()
    (finding,) = screened(tags, 2 * tags["t3"] + np.where(np.arange(80) < 40, noise(1), 0)).values()
    assert (finding.tag, finding.is_left_out) == ("t3", False)
    assert next(in_words([finding])).startswith("Warning: 't3' gives the target too exactly")


def test_copies_constants_and_late_tags_are_left_out():
    tags = export(3)
    tags |= {f"flat{number}": np.full(80, 4.0) for number in range(9)}
    tags |= {
        "twin": tags["t1"].copy(),
        "new": np.where(np.arange(80) < 75, np.nan, noise(1)),
        "still at first": np.where(np.arange(80) < 40, 1.0, noise(3)),
    }
    assert list(in_words(list(screened(tags, tags["t0"] + noise(1)[::-1]).values()))) == [
        "Left out: 9 tags that are constant, such as 'flat0', 'flat1', 'flat2', 'flat3', 'flat4'.",
        "Left out: 'twin' is a copy of 't1'.",
        "Left out: 'new' starts only at 2023-11-18T01:13:20Z, too late for a model to learn from.",
    ]
