import pytest

from softsensor.adapters.files import ReadOptions, read_series
from softsensor.errors import UserError


@pytest.mark.parametrize(
    ("text", "labels", "name"),
    [
        ("3.5\n1\n2.25\n", [], "export"),
        ("cost\n3,5\n1\n2,25\n", [], "cost"),
        ("id,ds,y\nCPI,Jan-90,3.5\nCPI,Feb-90,1\nCPI,Mar-90,2.25\n", ["Jan-90", "Feb-90", "Mar-90"], "y"),
        ("Costs\n\nyear;cost\n1917;2,25\n1916;1\n1915;3,5\nTotal;6,75\n", ["1915", "1916", "1917"], "cost"),
        ("t,y\n01/03/2024,2.25\n01/02/2024,1\n01/01/2024,3.5\n", ["01/01/2024", "01/02/2024", "01/03/2024"], "y"),
    ],
)
def test_a_series_needs_no_dates(save, text, labels, name):
    series = read_series(save(text), ReadOptions())
    assert (series.values.tolist(), series.labels, series.name) == ([3.5, 1, 2.25], labels, name)


def test_one_of_several_columns_must_be_named(save):
    path = save("a,b\n1.5,2.5\n3.5,1.5\n")
    assert read_series(path, ReadOptions(), "B").values.tolist() == [2.5, 1.5]
    with pytest.raises(UserError, match="which column holds the series"):
        read_series(path, ReadOptions())
