"""The strata of each borehole, from an AGS file's group GEOL, and the names of things."""

from collections.abc import Iterator
from contextlib import suppress

from service.core.errors import InputError
from service.core.limits import MAX_TEXT_LENGTH
from service.grouting.catalogue import CATALOGUE
from service.grouting.strata import Geology, Layer
from service.reading.grading.ags_groups import Group, Source, Wanted
from service.reading.grading.readings import parse_numbers

_CODES = ("GEOL_GEOL", "GEOL_LEG")  # the geological unit, or else the legend of the log
_STRATA = Wanted("GEOL", ("LOCA_ID", "GEOL_TOP"), ("GEOL_BASE", "GEOL_DESC", *_CODES))
_PROJECT = Wanted("PROJ", ("PROJ_ID", "PROJ_NAME"), ())
_ABBREVIATIONS = Wanted("ABBR", ("ABBR_HDNG", "ABBR_CODE"), ("ABBR_DESC",))
_DEEPEST_M = CATALOGUE["depth_m"].high


def read(source: Source) -> tuple[Geology, list[str]]:
    """The geology, and remarks on what could not be read. No verdict rests on either."""
    layers: dict[str, list[Layer]] = {}
    headings: dict[str, str] = {}  # which of _CODES each stratum's name came from
    remarks, unread = [], []
    try:
        for group in source(_STRATA):
            for line, hole, heading, layer in _layers(group):
                if 0 <= layer.top_m <= layer.base_m <= _DEEPEST_M:
                    layers.setdefault(hole, []).append(layer)
                    headings[layer.stratum] = heading
                else:
                    unread.append(line)
    except InputError as error:
        layers = {}
        remarks.append(f"The strata were not read: {error}.")
    if unread:
        more = f", and so were {len(unread) - 1} more" if unread[1:] else ""
        remarks.append(f"The stratum in line {unread[0]} was left out for its top or base{more}.")
    for in_hole in layers.values():
        in_hole.sort()
    return Geology(_project(source), layers, _meanings(source, headings)), remarks


def _layers(group: Group) -> Iterator[tuple[int, str, str, Layer]]:
    """Each record's line, its borehole, the heading that names it, and its layer."""
    group.require_metres("GEOL_TOP", "GEOL_BASE")
    if "GEOL_BASE" not in group.values:
        raise InputError("group GEOL has no GEOL_BASE heading")
    tops = parse_numbers(group.keys["GEOL_TOP"])[0].tolist()
    bases = parse_numbers(group.values["GEOL_BASE"])[0].tolist()
    for hole, top, run in zip(group.keys["LOCA_ID"], tops, group.runs, strict=True):
        for at in run:
            record = {name: text[:MAX_TEXT_LENGTH] for name, text in group.record(at).items()}
            heading = next((heading for heading in _CODES if record.get(heading)), "")
            layer = Layer(top, bases[at], record.get(heading, ""), record.get("GEOL_DESC", ""))
            yield group.lines[at], hole, heading, layer


def _project(source: Source) -> str:
    with suppress(InputError):
        for group in source(_PROJECT):
            for name in group.keys["PROJ_NAME"]:
                return name[:MAX_TEXT_LENGTH]
    return ""


def _meanings(source: Source, headings: dict[str, str]) -> dict[str, str]:
    """What the file's own list of abbreviations says that each stratum's code stands for."""
    meanings = {}
    with suppress(InputError):
        for group in source(_ABBREVIATIONS) if headings else ():
            for heading, code, run in zip(*group.keys.values(), group.runs, strict=True):
                if headings.get(code) == heading:
                    meanings[code] = group.record(run.start).get("ABBR_DESC", "")[:MAX_TEXT_LENGTH]
    return meanings
