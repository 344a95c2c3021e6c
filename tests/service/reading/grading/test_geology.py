"""The strata of AGS files. Every record here is made up."""

import csv
import io

import pytest

from service.grouting.strata import Layer
from tests.service.reading.grading.test_ags import read as read_ags

CURVES = [["GROUP", "GRAT"], ["HEADING", "LOCA_ID", "SAMP_TOP", "GRAT_SIZE", "GRAT_PERP"]] + [
    ["DATA", hole, depth, size, passing]
    for hole, depth in (("BH1", 1), ("BH1", 2), ("BH1", 5), ("BH1", 5.1), ("BH2", 1))
    for size, passing in ((0.1, 5), (2, 95))
]
STRATA = [
    ["GROUP", "GEOL"],
    ["HEADING", "LOCA_ID", "GEOL_TOP", "GEOL_BASE", "GEOL_DESC", "GEOL_LEG", "GEOL_GEOL"],
    ["DATA", "BH1", "2.00", "5.00", "Dense GRAVEL", "501", ""],
    ["DATA", "BH1", "0.00", "2.00", "Loose SAND", "401", "ALV"],
]
NAMES = [
    ["GROUP", "ABBR"],
    ["HEADING", "ABBR_HDNG", "ABBR_CODE", "ABBR_DESC"],
    ["DATA", "GEOL_GEOL", "ALV", "Alluvium"],
    ["DATA", "SAMP_TYPE", "501", "No stratum"],
    ["GROUP", "PROJ"],
    ["HEADING", "PROJ_ID", "PROJ_NAME"],
    ["DATA", "1", "Upper dam"],
]
AGS3 = """"**GEOL"
"*HOLE_ID","*GEOL_TOP","*GEOL_BASE","*GEOL_DESC","*GEOL_LEG"
"<UNITS>","m","m","",""
"BH1","0.0","3.0","Loose ",""
"<CONT>","","","SAND","401"

"**GRAD"
"*HOLE_ID","*SAMP_TOP","*GRAD_SIZE","*GRAD_PERP"
"BH1","1.0","0.1","5"
"BH1","1.0","2","95"
"""


def read(rows):
    csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL).writerows(rows)
    return read_ags(text.getvalue().encode())


def strata(table):
    return list(dict(zip(table.header, table.columns, strict=True)).get("stratum", []))


def test_a_sample_takes_the_unit_or_else_the_legend_of_the_layer_that_its_top_is_in():
    table = read(CURVES + STRATA + NAMES)
    assert strata(table) == ["ALV", "501", "501", "", ""]
    assert table.geology == (
        "Upper dam",
        {"BH1": [Layer(0, 2, "ALV", "Loose SAND"), Layer(2, 5, "501", "Dense GRAVEL")]},
        {"ALV": "Alluvium"},
    )


def test_ags3():
    table = read_ags(AGS3.encode())
    assert strata(table) == ["401"]
    assert table.geology.layers == {"BH1": [Layer(0, 3, "401", "Loose SAND")]}


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        (["UNIT", "", "ft", "ft", "", "", ""], []),
        (["DATA", "BH2", "0"], []),
        (["DATA", "BH2", "0", "deep", "", "401", ""], ["ALV", "501", "501", "", ""]),
    ],
)
def test_a_fault_in_the_strata_is_told_and_spoils_no_curve(more, expected):
    table = read([*CURVES, *STRATA, more])
    assert (strata(table), len(table.remarks), table.problems) == (expected, 1, {})
