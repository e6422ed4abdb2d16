"""The evidence's shortcuts, against brute force."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from softsensor.model.members.system import System
from softsensor.model.members.warp import warp
from softsensor.model.training.delays import Delays
from softsensor.model.training.evidence import Evidence
from softsensor.model.training.structures import ASSAYS_ALONE, SCOUT, structures
from softsensor.numerics.selection.evolved import Evolved
from tests.model.plants import blanked, plant, trained

STRUCTURES = (*structures(Delays({0: (2.2, 0.3)}, Evolved(np.zeros(1), 10.0, 2.0, ()))), SCOUT)
every_structure = pytest.mark.parametrize("structure", [*STRUCTURES, ASSAYS_ALONE], ids=lambda one: one.name)


def rows():
    data = blanked(plant()[:30], np.s_[7, :, 0])
    return trained().units.rows(replace(data, breaks=data.drawn_at[[12]] - 600, replicates=1 + np.arange(30) % 3))


@every_structure
def test_the_gradient_is_that_of_the_evidence(structure):
    evidence = Evidence(structure, rows())
    numbers = np.random.default_rng(0).normal(0, 0.5, len(evidence.start))
    # The steps are long, as some terms are computed in single precision.
    steps = 0.02 * np.eye(len(numbers))
    slopes = [(evidence(numbers + step)[0] - evidence(numbers - step)[0]) / 0.04 for step in steps]
    assert evidence(numbers)[1] == pytest.approx(slopes, abs=0.01, rel=0.005)


@every_structure
def test_the_evidence_is_that_of_the_member_which_will_be_solved(structure):
    assays = rows()
    evidence = Evidence(structure, assays)
    numbers = np.random.default_rng(1).normal(0, 0.5, len(evidence.start))
    member = evidence.member(numbers)
    system = System.of(member, assays)
    stretch = (warp(assays.y + 1e-6, member.skew) - warp(assays.y - 1e-6, member.skew)) / 2e-6
    likelihood = multivariate_normal(cov=system.covariance(assays)).logpdf(system.targets) + np.log(stretch).sum()
    constant = len(assays) * np.log(2 * np.pi) / 2
    assert evidence(numbers)[0] == pytest.approx(numbers @ numbers / 2 - likelihood - constant, abs=1e-3)


def test_a_mean_of_replicates_has_a_share_of_the_labs_noise():
    member = trained().members[0]
    assays = rows()
    system = System.of(member, assays)
    as_single = system.covariance(replace(assays, noise_share=np.ones(30)))
    assert (as_single - system.covariance(assays)).diagonal()[:3] * member.C == pytest.approx([0, 1 / 2, 2 / 3])
