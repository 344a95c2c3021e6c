"""Grading curves from files. Each reader gives a table of samples, with curves as its points.

ags_groups   the groups of an AGS3 or AGS4 file, as columns
ags, spt     an investigation's samples, and the penetration test nearest to each
geology      the strata of its boreholes
sieves       what a sieve sheet's headings say: sizes, units, passing or retained
header       where a sheet's sieves are
forms        sieves weighed with their soil, and a sedimentation printed beside the sieving
layouts      the three ways in which a sheet is laid out
sheets       from a sheet's entries to its curves, tab by tab
retained     from what is retained to the percentage passing
readings     what all the readers share: readings become points, and faults are placed
"""

from collections.abc import Mapping
from types import MappingProxyType

from service.reading.grading import ags, ags_groups, sheets
from service.reading.grading.ags_groups import is_ags
from service.reading.grading.header import heading_score
from service.reading.grading.readings import Cells
from service.reading.table import Table

__all__ = ["from_ags", "from_grids", "heading_score", "is_ags"]


def from_ags(data: bytes) -> Table:
    """The curves in an AGS3 or AGS4 file."""
    return ags.read(ags_groups.in_file(data))


def from_grids(
    grids: Mapping[str, Cells], columns: Mapping[str, str] = MappingProxyType({})
) -> Table | None:
    """The curves in a file's grids of cells, one for each tab; None if it holds no curves.

    `columns` gives the field that the user has said a heading stands for.
    """
    if any(map(ags_groups.is_ags_grid, grids.values())):
        return ags.read(ags_groups.in_grids(grids.values()))
    return sheets.read(grids, columns)
