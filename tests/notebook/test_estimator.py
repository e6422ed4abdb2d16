import subprocess
import sys

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import softsensor

X = np.random.default_rng(0).uniform(-2, 2, (90, 2))
Y = np.sin(X[:, 0]) + X[:, 1]


def test_it_passes_the_checks_of_scikit_learn():
    results = check_estimator(softsensor.LSSVMRegressor(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("one_width", [False, True])
def test_it_is_the_model_that_tune_gives(one_width):
    fitted = softsensor.LSSVMRegressor(random_state=3, one_width=one_width).fit(X, Y)
    tuned = softsensor.tune(X, Y, seed=3, one_width=one_width)
    assert (fitted.C_, fitted.sigma_) == (tuned.C, tuned.sigma)
    np.testing.assert_allclose(fitted.predict_interval(X[:5]), tuned.predict_interval(X[:5]))


def test_it_works_in_a_pipeline_with_a_constant_column():
    pipeline = make_pipeline(StandardScaler(), softsensor.LSSVMRegressor())
    assert cross_val_score(pipeline, np.column_stack([X, np.ones(len(X))]), Y, cv=3).min() > 0.99


def test_the_daemon_does_not_load_scikit_learn():
    code = "import sys, softsensor.cli.main, softsensor.daemon.main; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
