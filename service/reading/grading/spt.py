"""The standard penetration test nearest to each sample, from an AGS file's group ISPT.

N is the number of blows for a test drive of 300 mm, after a seating drive of 150 mm
(ISO 22476-3, ASTM D1586). A drive that was stopped short is a refusal, and gives no N: a cobble
stops it as surely as dense ground does, so it does not even bound the soil's density.
"""

import math
import re
from bisect import bisect_left
from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

from service.core.errors import InputError
from service.core.limits import MAX_TEXT_LENGTH
from service.grouting.catalogue import ENERGY_RATIO
from service.reading.grading.ags_groups import Group, Source, Wanted
from service.reading.grading.readings import parse_numbers

REACH_M = 1.0  # tests are usually 1 to 1.5 m apart; one further off may be in another layer

_SEATING_MM, _TEST_DRIVE_MM = 150, 300
_SOIL_LIMIT, _ROCK_LIMIT = 50, 100  # the blows at which a drive is given up
_INCREMENTS = tuple(f"ISPT_PEN{number}" for number in range(1, 7))  # the first two are the seating
_WANTED = Wanted(
    "ISPT",
    ("LOCA_ID", "ISPT_TOP"),
    ("ISPT_NVAL", "ISPT_MAIN", "ISPT_REP", "ISPT_NPEN", "ISPT_ERAT", "ISPT_TYPE", *_INCREMENTS),
)
_REPORTED_N = re.compile(r"^(\d{1,3})$|N ?= ?(\d{1,3})(?![\d/])")
# As in "50 for 75mm", "50/75", "50*/70" and ">50", but not "N=15 (2,2/2,4,4,5)".
_REPORTED_REFUSAL = re.compile(r"for ?\d|\d ?mm|^(N ?= ?)?\d+\*?/\d+$|>|refus|^R$", re.IGNORECASE)
_SOLID_CONE = ("C", "CPT", "SPT(C)", "CONE")  # as ISPT_TYPE; S is the split spoon

_Test = tuple[float, Group, int]  # its depth, and where it is recorded


class _Result(NamedTuple):
    """A sample's cells, under these names."""

    spt_energy_ratio_pct: str = ""
    spt_n: str = ""
    spt_in_file: str = ""  # which test it was, in words


def columns(
    source: Source, holes: Sequence[str], depths: Sequence[float]
) -> dict[str, tuple[str, ...]]:
    """Each sample's N, and words on where it came from. A file with no tests has neither."""
    try:
        tests = _by_hole(source(_WANTED))
    except InputError as error:
        # The curves still stand, and with no N their density is taken as unknown.
        results = [_Result(spt_in_file=f"not read: {error}")] * len(holes)
    else:
        if not tests:
            return {}
        results = [
            _nearest(tests.get(hole, []), depth) for hole, depth in zip(holes, depths, strict=True)
        ]
    found = dict(zip(_Result._fields, zip(*results, strict=True), strict=True))
    if not any(found[ENERGY_RATIO.name]):
        del found[ENERGY_RATIO.name]
    return found


def _by_hole(groups: list[Group]) -> dict[str, list[_Test]]:
    tests: dict[str, list[_Test]] = {}
    for group in groups:
        group.require_metres("ISPT_TOP")
        depths = parse_numbers(group.keys["ISPT_TOP"])[0].tolist()
        for hole, depth, run in zip(group.keys["LOCA_ID"], depths, group.runs, strict=True):
            if not math.isnan(depth):
                tests.setdefault(hole, []).append((depth, group, run.start))
    for in_hole in tests.values():
        in_hole.sort(key=itemgetter(0))
    return tests


def _nearest(tests: list[_Test], depth: float) -> _Result:
    def distance(test: _Test) -> float:
        return round(abs(test[0] - depth), 6)  # so that 2.2 m is exactly a metre from 1.2 m

    below = bisect_left(tests, depth, key=itemgetter(0))
    near = [test for test in tests[max(below - 1, 0) : below + 1] if distance(test) <= REACH_M]
    if not near:
        return _Result()
    top, group, at = min(near, key=distance)
    return _result(group.record(at), f"at {top:g} m")


def _result(record: dict[str, str], place: str) -> _Result:
    if any(len(cell) > MAX_TEXT_LENGTH for cell in record.values()):
        return _Result(spt_in_file=f"the test {place} has a cell that is too long to read")
    if record.get("ISPT_TYPE", "").upper().replace(" ", "") in _SOLID_CONE:
        place += " with a solid cone"
    drive = _test_drive_mm(record)
    blows = _blows(record, drive)
    if _is_refusal(record, drive, blows):
        return _Result(spt_in_file=f"refusal {place}")
    # Exports write 0 for a blank. Only the penetration shows that the rods sank unaided.
    if blows is None or (blows == 0 and drive is None):
        return _Result(spt_in_file=f"no N {place}")
    stated = record.get("ISPT_ERAT", "").rstrip("% ")
    ratio = _number(stated)
    if ratio is not None and ENERGY_RATIO.low <= ratio <= ENERGY_RATIO.high:
        return _Result(f"{ratio:g}", f"{blows:g}", f"N = {blows:g} {place}")
    unused = "; its energy ratio cannot be real, and is not used" if stated and ratio != 0 else ""
    return _Result("", f"{blows:g}", f"N = {blows:g} {place}{unused}")


def _blows(record: dict[str, str], drive: float | None) -> float | None:
    reported = _REPORTED_N.search(record.get("ISPT_REP", ""))
    stated = [record.get("ISPT_NVAL", ""), reported[1] or reported[2] if reported else ""]
    if drive is not None:
        stated.append(record.get("ISPT_MAIN", ""))
    return next((blows for blows in map(_number, stated) if blows is not None), None)


def _is_refusal(record: dict[str, str], drive: float | None, blows: float | None) -> bool:
    """Files give a refusal's blows as its N, so the penetration is believed before the N."""
    if _REPORTED_REFUSAL.search(record.get("ISPT_NVAL", "")):
        return True
    if drive is not None:
        return drive < _TEST_DRIVE_MM
    if blows is not None and (blows == _SOIL_LIMIT or blows >= _ROCK_LIMIT):
        return True  # given up, or else scaled up from a shorter drive
    return bool(_REPORTED_REFUSAL.search(record.get("ISPT_REP", "")))


def _test_drive_mm(record: dict[str, str]) -> float | None:
    """How far the sampler went after its seating, if the record shows that."""
    increments = [_number(record[heading]) or 0 for heading in _INCREMENTS if heading in record]
    if any(increments):
        return sum(increments) - min(sum(increments[:2]), _SEATING_MM)
    total = _number(record.get("ISPT_NPEN", "")) or 0
    if total < 1:  # some files give it in metres
        total = round(1000 * total)
    if total in (0, _TEST_DRIVE_MM):  # 300 may be a whole test drive, or a seating and half of one
        return None
    return total - _SEATING_MM


def _number(text: str) -> float | None:
    return float(text) if text.replace(".", "", 1).isdecimal() else None
