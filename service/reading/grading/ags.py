"""A ground investigation in AGS form: one row for each grading curve."""

from dataclasses import dataclass

import numpy as np

from service.core.arrays import Floats, Ints
from service.core.errors import InputError
from service.core.limits import MAX_SIEVE_POINTS
from service.core.units import FACTORS
from service.reading.grading import geology, sieves, spt
from service.reading.grading.ags_groups import Group, Source, Wanted
from service.reading.grading.readings import Readings, attach, parse_numbers, with_readings
from service.reading.table import Table, check_size

# What identifies a specimen, and the column that each part is shown in.
_KEY = {
    "LOCA_ID": "location",
    "SAMP_TOP": "depth_m",
    "SAMP_REF": "sample_ref",
    "SAMP_TYPE": "sample_type",
    "SAMP_ID": "sample_id",
    "SPEC_REF": "specimen_ref",
    "SPEC_DPTH": "specimen_depth_m",
}
_PLACE, _SAMPLE, _SPECIMEN = slice(0, 2), slice(2, 5), slice(5, 7)  # of a key
_DEPTHS = ("SAMP_TOP", "SPEC_DPTH")
_SIZE, _PASSING = "GRAT_SIZE", "GRAT_PERP"
# Sedimentation may start above the finest sieve, but by less than this factor in size.
_OVERLAP = 2.0
# A sample has a few specimens. This bounds the work on a file that gives one depth thousands.
_NEIGHBOURS = 10

Key = tuple[str, ...]


@dataclass
class _Specimen:
    key: Key  # with depths that compare equal however they were written
    shown: Key
    runs: list[slice]  # of the file's readings


def read(source: Source) -> Table:
    groups = source(Wanted("GRAT", list(_KEY), [_SIZE, _PASSING]))
    lines = [line for group in groups for line in group.lines]
    if not lines:
        raise InputError(
            "found no grading curves in the AGS file; they stand in group GRAT, or GRAD in AGS3"
        )
    size, passing, faults = _values(groups)
    is_point = (size > 0) & ~np.isnan(passing)
    curves = _join_split(_specimens(groups), np.where(is_point, size, np.nan))
    sample: Ints = np.empty(len(lines), dtype=np.intp)
    for row, curve in enumerate(curves):
        for run in curve.runs:
            sample[run] = row
    columns = dict(zip(_KEY.values(), zip(*(c.shown for c in curves), strict=True), strict=True))
    holes, depths = columns["location"], parse_numbers(columns["depth_m"])[0].tolist()
    ground, remarks = geology.read(source)
    if ground.layers:
        columns["stratum"] = tuple(map(ground.stratum_at, holes, depths))
    columns |= spt.columns(source, holes, depths)
    first_lines = [lines[curve.runs[0].start] for curve in curves]
    table = Table(
        list(columns), list(columns.values()), first_lines, remarks=remarks, geology=ground
    )

    def place(reading: int) -> str:
        return f"the reading in line {lines[reading]}"

    readings = Readings(sample, size, passing, np.array(lines), place, faults)
    return with_readings(attach(table, readings))


def _values(groups: list[Group]) -> tuple[Floats, Floats, dict[int, str]]:
    """Each reading's size in mm and percentage passing, and the faults of those not readable."""
    values: dict[str, list[Floats]] = {_SIZE: [], _PASSING: []}
    faults, before = {}, 0
    for group in groups:
        group.require_metres(*_DEPTHS)
        for heading, parts in values.items():
            factor = _factor(group, heading)
            numbers, wrong = parse_numbers(group.values[heading])
            parts.append(sieves.converted(numbers, factor))
            for at, fault in wrong.items():
                faults[before + at] = f"{group.written[heading]} in line {group.lines[at]} {fault}"
        before += len(group.lines)
    return np.concatenate(values[_SIZE]), np.concatenate(values[_PASSING]), faults


def _factor(group: Group, heading: str) -> float:
    """Where a file states no unit, the AGS dictionary's holds: mm, and percent."""
    if heading not in group.values:
        raise InputError(f"the group of grading curves has no {heading} heading")
    unit = group.units.get(heading, "").strip("-")
    if not unit or (heading == _PASSING and unit.startswith(("%", "percent"))):
        return 1.0
    if heading == _SIZE and (stated := sieves.stated_unit(unit)):
        return FACTORS["mm"][stated]
    raise InputError(f"the unit of {group.written[heading]} cannot be converted")


def _specimens(groups: list[Group]) -> list[_Specimen]:
    found: dict[Key, _Specimen] = {}
    before = 0
    for group in groups:
        plain = group.keys | {name: list(map(_plain_depth, group.keys[name])) for name in _DEPTHS}
        keys, shown = (zip(*columns.values(), strict=True) for columns in (plain, group.keys))
        for key, as_written, run in zip(keys, shown, group.runs, strict=True):
            if key not in found:
                found[key] = _Specimen(key, as_written, [])
            found[key].runs.append(slice(before + run.start, before + run.stop))
        before += len(group.lines)
    check_size(len(found), len(_KEY))
    return list(found.values())


def _plain_depth(text: str) -> str:
    """A depth is the same with or without trailing zeros."""
    return (text.rstrip("0").rstrip(".") or "0") if "." in text else text


def _join_split(specimens: list[_Specimen], size: Floats) -> list[_Specimen]:
    """Laboratories often file a sample's sieving and its sedimentation under different keys."""
    curves = []
    at_place: dict[Key, list[_Specimen]] = {}
    for specimen in specimens:
        neighbours = at_place.setdefault(specimen.key[_PLACE], [])
        for other in neighbours[-_NEIGHBOURS:]:
            if _are_one_curve(other, specimen, size):
                other.runs += specimen.runs
                other.key = _filled(other.key, specimen.key)
                other.shown = _filled(other.shown, specimen.shown)
                break
        else:
            neighbours.append(specimen)
            curves.append(specimen)
    return curves


def _are_one_curve(first: _Specimen, second: _Specimen, size: Floats) -> bool:
    """Two parts of one sample's test, and not two tests: those would repeat each other's sieves."""
    if not _agree(first.key[_SAMPLE], second.key[_SAMPLE]):
        return False
    if (
        sum(run.stop - run.start for run in first.runs) > MAX_SIEVE_POINTS
    ):  # too many to be a curve, and slow to compare
        return False
    ours, theirs = (
        {value for run in specimen.runs for value in size[run].tolist() if value > 0}
        for specimen in (first, second)
    )
    if len(ours & theirs) > 1:
        return False
    if _agree(first.key[_SPECIMEN], second.key[_SPECIMEN]):
        return True
    if not ours or not theirs:
        return False
    finer, coarser = sorted((ours, theirs), key=min)
    return max(finer) < _OVERLAP * min(coarser)


def _agree(first: Key, second: Key) -> bool:
    """Equal, but for parts that one of them leaves blank."""
    return _filled(first, second) == _filled(second, first)


def _filled(key: Key, other: Key) -> Key:
    return tuple(own or theirs for own, theirs in zip(key, other, strict=True))
