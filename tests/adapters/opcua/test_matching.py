import pytest

from softsensor.adapters.opcua.browsing import Tag
from softsensor.adapters.opcua.matching import match_tags

TAGS = [
    Tag(path, f"nsu=urn:plant;{identifier}", 1.0, "", "")
    for path, identifier in [
        ("Plant/Feed temperature", "s=Area1.TI101"),
        ("Plant/Steam flow", "i=7"),
        ("Plant/FIC2/PV", "i=8"),
        ("Plant/FIC2/SP", "i=9"),
        ("PLC/Data/Level", 's="Tank"."Level"'),
        ("Line 1/Density", "i=10"),
        ("Line 2/Density", "i=11"),
    ]
]


@pytest.mark.parametrize(
    ("name", "paths"),
    [
        ("ti101", ["Plant/Feed temperature"]),
        (r"\\PISERVER\TI101", ["Plant/Feed temperature"]),
        ("TI101 (feed temperature)", ["Plant/Feed temperature"]),
        ("STEAM_FLOW", ["Plant/Steam flow"]),
        ("fic2", ["Plant/FIC2/PV"]),
        ("FIC2.SP", ["Plant/FIC2/SP"]),
        ("Tank.Level", ["PLC/Data/Level"]),
        ("Density", ["Line 1/Density", "Line 2/Density"]),
        ("Line 2.Density", ["Line 2/Density"]),
        ("flow", []),
        ("TI10", []),
        ("FIC3.PV", []),
        ("7", []),
        (".", []),
    ],
)
def test_a_name_is_the_whole_end_of_a_path_or_node_id(name, paths):
    assert [tag.path for tag in match_tags([name], TAGS)[name]] == paths
