import numpy as np
import pytest

from softsensor.core.signals.derived.expressions import parse

NAN = np.nan
COLUMNS = {"a": np.array([2.0, 0.0, NAN]), "b": np.array([4.0, 3.0, 1.0]), "FI 1.PV": np.array([1.0, 0.0, 0.0])}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("b / a", [2, NAN, NAN]),
        ("1 / (b / a)", [0.5, NAN, NAN]),
        ("-b ** 2 + 2 * b", [-8, -3, 1]),
        ("a ** 0", [1, 1, NAN]),
        ("sqrt(a - 1) + ln(b / b)", [1, NAN, NAN]),
        ("9 ** 9 ** 9 * b", [NAN] * 3),
        ("max(a, b, 3.5)", [4, 3.5, NAN]),
        ("clip(b, 2, 3) + mean(a, b)", [6, 4.5, NAN]),
        ("a > 1", [1, 0, NAN]),
        ("1 < b <= 3", [0, 1, 0]),
        ("b * 0.1 == 0.3", [0, 1, 0]),
        ("not a", [0, 1, NAN]),
        ("a and b > 2", [1, 0, 0]),
        ("a or 'FI 1.PV'", [1, 0, NAN]),
        ("a if b > 2 else b", [2, 0, 1]),
        ("where(a, b / a, 0)", [2, 0, NAN]),
        ("'FI 1.PV' == On", [1, 0, 0]),
        ("\n a +\n b\n", [6, 3, NAN]),
    ],
)
def test_a_value_that_is_not_good_spreads_to_all_that_depends_on_it(text, expected):
    np.testing.assert_allclose(parse(text)(COLUMNS), expected)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a +", "cannot be read"),
        ("Feed flow / a", "with quotes"),
        ("a = 1", "cannot be read"),
        ("a ^ 2", r"write \*\*"),
        ("FI101.PV", "write 'FI101.PV'"),
        ("open(a)", "no function open"),
        ("sqrt(a, b)", "give it 1"),
        ("max(a, key=b)", "cannot be calculated"),
        ("a[0]", "cannot be calculated"),
        ("a in b", "cannot be calculated"),
        ("a + 1j", "cannot be calculated"),
        ("2 * pi", "uses no tag"),
        ("a + 1" + "0" * 400, "too large"),
        ("-" * 60 + "a", "nested over 50"),
        ("(" * 400 + "a" + ")" * 400, "cannot be read"),
        ("a + " * 300 + "a", "over 1000 characters"),
    ],
    ids=lambda text: text[:20],
)
def test_anything_else_is_refused_with_its_cause(text, words):
    with pytest.raises(ValueError, match=words):
        parse(text)
