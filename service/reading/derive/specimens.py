"""The shape and size of each record's specimens, and so the area that bore their loads."""

import re
from typing import NamedTuple

import numpy as np

from service.concrete.catalogue import SPECIMEN_ID
from service.core.arrays import Floats, Mask, Texts
from service.reading.apply import numbers, units
from service.reading.apply.records import ReadColumn
from service.reading.derive.values import Values
from service.reading.roles import AREA, HEIGHT, LENGTH, SIDE, SIZE, WIDTHS
from service.reading.sources.grid import Cell, text_of
from service.reading.words import LONGEST_HEADING, words

SPECIMEN = "specimen"
SHAPES = ("core", "cylinder", "cube")

_CUBE_TOLERANCE = 0.1  # far more than a mould's error, and far less than a prism's
_SQUAT = 1.75  # height over diameter, at and below which ASTM C39 corrects the strength


class Described(NamedTuple):
    """What a text such as "150 mm cube" or "Cylinder 100x200" says. Sizes are in mm, or NaN."""

    shape: str
    width: float  # a cube's side, or a cylinder's diameter
    length: float  # of a cube's loaded face
    height: float


def described(cell: Cell, unit: str = "") -> Described:
    text = text_of(cell)[:LONGEST_HEADING]
    said = [word.removesuffix("s") for word in words(text)]
    shape = next((shape for shape in SHAPES if shape in said), "")
    stated = next(
        filter(None, (units.conversion(SIZE, w) for w in (*said, unit) if w.isalpha())), None
    )
    sizes = [
        float(size.replace(",", ".")) * (stated.factor if stated else 1)
        for size in re.findall(r"[0-9]+(?:[.,][0-9]+)?", text)
    ]
    if not sizes or len(sizes) > 3:
        return Described(shape, np.nan, np.nan, np.nan)
    if len(sizes) == 3:
        return Described(shape or "cube", *sizes)
    if len(sizes) == 1:
        return Described(shape, sizes[0], np.nan, np.nan)
    is_tall = sizes[1] > _SQUAT * sizes[0]
    return Described(shape or ("cylinder" if is_tall else ""), sizes[0], np.nan, sizes[1])


class Specimens:
    """Each record's shape, and its sizes, from whichever columns give them."""

    def __init__(self, values: Values) -> None:
        records = values.records
        self._values = values
        self.shape: Texts = np.full(len(values), "", dtype=object)
        self.width, self._length, self._height = (values.blank() for _ in range(3))
        self._source: ReadColumn | None = None  # to be named if the sizes are at fault
        self._unread: list[tuple[Mask, ReadColumn]] = []
        for column in records.of(SPECIMEN):
            self._describe(column, "")
        for variable, shape in zip(WIDTHS, ("", "cube", "cylinder"), strict=True):
            for column in records.of(variable.name):
                self._describe(column, column.spec.shape or shape)
        for column in records.of(SPECIMEN_ID.name):  # as under "Core ID"
            if column.spec.shape == "core":
                self.shape[column.cells.filled] = "core"

    def _describe(self, column: ReadColumn, own_shape: str) -> None:
        is_size = column.spec.role != SPECIMEN
        unit = column.spec.unit
        each = [described(cell, unit) for cell in column.cells.different]
        shape = column.cells.spread(np.array([one.shape for one in each], dtype=object))
        width, length, height = column.cells.spread(np.array([one[1:] for one in each])).T
        given = ~SIZE.excludes(width) & ~np.isnan(width)
        if is_size:  # a sheet with both shapes may have a zero for the other one
            is_blank = column.cells.map(numbers.is_blank) | (width == 0)
            self._unread.append((~given & ~is_blank & (shape == ""), column))
        shape[given & (shape == "")] = own_shape
        both = given & (self.shape == "cube") & (shape == "cylinder")
        self._unread.append((both, column))
        self.shape = np.where(self.shape == "", shape, self.shape)
        for sizes, new in ((self.width, width), (self._length, length), (self._height, height)):
            np.copyto(sizes, new, where=given & ~np.isnan(new))
        self._source = column if given.any() else self._source

    def areas_mm2(self, load: ReadColumn, needed: Mask, is_corrected: Mask) -> tuple[Floats, Mask]:
        """The loaded areas, and the short cores, whose load over area is only an upper bound.

        For any other specimen but a cube or a tall cylinder, load over area is not the strength.
        """
        values, records = self._values, self._values.records
        shape = np.where(self.shape == "", load.spec.shape, self.shape)
        is_cube, is_round = shape == "cube", (shape == "cylinder") | (shape == "core")
        long, high = (_mean_of(values, variable.name) for variable in (LENGTH, HEIGHT))
        length = np.where(is_cube & (long > 0), long, self._length)
        height = np.where(high > 0, high, np.where(is_round & (long > 0), long, self._height))
        areas = self.width * np.select(
            [is_cube, is_round],
            [np.where(length > 0, length, self.width), self.width * np.pi / 4],
            np.nan,
        )
        stated = values.one(AREA.name)
        areas = np.where(stated > 0, stated, areas)
        for where, column in self._unread:
            msg = f"is not the size of one cube or cylinder, from {SIDE.low:g} to {SIDE.high:g} mm"
            values.refuse(where & needed, column, msg, "size")
        is_prism = np.fmax(np.abs(length / self.width - 1), np.abs(height / self.width - 1))
        is_squat = is_round & (height <= _SQUAT * self.width) & ~is_corrected
        source = next(iter(records.of(HEIGHT.name, LENGTH.name)), self._source) or load
        for where, msg in (
            (is_cube & (is_prism > _CUBE_TOLERANCE) & ~is_corrected, "is not that of a cube"),
            (is_squat & (shape != "core"), f"gives a height of at most {_SQUAT} diameters"),
        ):
            advice = "; give the strength itself, or the correction for its shape"
            values.refuse(where & needed, source, msg + advice, "shape")
            areas[where] = np.nan
            needed = needed & ~where
        values.refuse(needed & np.isnan(areas), load, "needs the specimen's shape and size", "size")
        return areas, is_squat


def _mean_of(values: Values, role: str) -> Floats:
    """A length is often measured twice."""
    measured = [values.read(column) for column in values.records.of(role)] or [values.blank()]
    return np.ma.masked_invalid(measured).mean(axis=0).filled(np.nan)
