"""The size and shape of each row's specimens: the area that bore the load, and cube or cylinder."""

import re
from collections.abc import Sequence

import numpy as np

from service.core.arrays import Floats, Mask, Texts
from service.reading import words
from service.reading.draft import Column, Draft
from service.reading.mapping import SPECIMEN, model_levels
from service.reading.register import AREA, DIAMETER, HEIGHT, LENGTH, LOAD, SIDE, SIZE
from service.reading.table import text_of

_MOULD_TOLERANCE = 0.05  # a measured or converted size, against the nominal one
_DESCRIBING = {"size", "dimension", "dimensions", "type", "shape"}
_BESIDE_THEM = words.OF_A_SPECIMEN | {"of", "mm", "cm", "in"}
_LONGEST_TEXT = 100
_CUBE_TOLERANCE = 0.1  # far more than a mould's error, and far less than a prism's
_SQUAT = 1.75  # height over diameter, at and below which ASTM C39 corrects the strength


def areas_mm2(draft: Draft, needed: Mask) -> Floats | None:
    """None if the file gives no sizes at all."""
    shapes, sizes = _measure(draft, needed)
    areas = sizes**2 * np.select([shapes == "cube", shapes == "cylinder"], [1, np.pi / 4], np.nan)
    for variable in (LENGTH, HEIGHT):
        if column := draft.one(variable.name):
            ratios = draft.numbers_of(column, needed=False) / sizes
            _refuse_odd_shapes(column, ratios, shapes, needed, draft)
            if variable is LENGTH:  # a cube's loaded face is its width by its length
                areas *= np.where((shapes == "cube") & (ratios > 0), ratios, 1)
    if column := draft.one(AREA.name):
        stated = draft.numbers_of(column, needed)
        areas = np.where(np.isnan(stated), areas, stated)
    return None if np.isnan(areas).all() else areas


def _refuse_odd_shapes(
    column: Column, ratios: Floats, shapes: Texts, needed: Mask, draft: Draft
) -> None:
    """Load over area is the strength only of a cube, or of a cylinder that is tall enough."""
    for is_odd, fault in (
        ((shapes == "cube") & (np.abs(ratios - 1) > _CUBE_TOLERANCE), "is not the cube's side"),
        (
            (shapes == "cylinder") & (ratios <= _SQUAT),
            f"is at most {_SQUAT} times the diameter, so the strength needs a correction",
        ),
    ):
        msg = f"{fault}; give the strength itself, or ignore this column to take load over area"
        where = is_odd & needed & (ratios > 0)
        draft.refuse(where, column.meaning.field, column.heading, msg, "contradiction")


def add_factor(draft: Draft) -> None:
    """Cubes and cylinders of one batch differ in strength, so a model must know which is which."""
    if SPECIMEN in draft.levels or not (draft.of(SIDE.name) or draft.of(DIAMETER.name)):
        return
    has_both = draft.of(SIDE.name) and draft.of(DIAMETER.name)
    if has_both or model_levels(draft, SPECIMEN):
        shapes, sizes = _measure(draft, np.zeros(len(draft), dtype=bool))
        set_factor(draft, shapes, sizes)


def set_factor(draft: Draft, shapes: Texts, sizes: Floats) -> None:
    """Only where the shapes differ or the model tells them apart, and then in the model's words."""
    known = model_levels(draft, SPECIMEN)
    kinds = list(zip(shapes.tolist(), np.nan_to_num(sizes).tolist(), strict=True))
    if len(set(shapes) - {""}) > 1 or (known and any(shapes)):
        levels = {kind: _level(*kind, known) for kind in set(kinds)}
        draft.levels[SPECIMEN] = np.array([levels[kind] for kind in kinds], dtype=object)
        draft.remarks.append(f"Cubes and cylinders are told apart, as the factor {SPECIMEN}.")


def _level(shape: str, size: float, known: Sequence[str]) -> str:
    described = {level: _described(level) for level in known}
    alike = [level for level, (kind, _) in described.items() if shape and kind == shape]
    fitting = [
        level
        for level in alike
        if not (size and abs(described[level][1] - size) > _MOULD_TOLERANCE * size)
    ]
    if len(fitting) == 1:
        return fitting[0]
    return f"{size:.0f} mm {shape}" if alike and size else shape


def _described(text: str) -> tuple[str, float]:
    """The shape and the side or diameter in a text such as "150 mm cube" or "Cylinder 100x200"."""
    said = words.tokens(text[:_LONGEST_TEXT])
    shape = next((words.SHAPES[word] for word in said if word in words.SHAPES), "")
    sizes = [float(size) for size in re.findall(r"\d+(?:\.\d+)?", text[:_LONGEST_TEXT])]
    if len(sizes) == 3 and len(set(sizes)) == 1:
        shape = shape or "cube"
    elif len(sizes) == 2 and max(sizes) == 2 * min(sizes):
        shape, sizes = shape or "cylinder", sorted(sizes)
    to_mm = next(filter(None, (words.factor_of(SIZE.name, word) for word in said)), 1)
    size = sizes[0] * to_mm if sizes else np.nan
    return shape, size if SIZE.low <= size <= SIZE.high else np.nan


def _descriptions(draft: Draft) -> list[str]:
    """What each row says of its specimens in words, such as "Cylinder" and "100 x 200"."""
    columns = [draft.levels.get(SPECIMEN, [""] * len(draft))]
    if len(shapes := {column.meaning.shape for column in draft.of(LOAD.name)}) == 1:
        columns.append([*shapes] * len(draft))  # as in "Cube load"
    for column in draft.columns:
        said = {*words.tokens(column.heading[:_LONGEST_TEXT])}
        is_free = not (column.meaning.field or draft.glossary.target(column.heading))
        if is_free and said & _DESCRIBING and said <= _DESCRIBING | _BESIDE_THEM:
            beside = " ".join(said - _DESCRIBING)
            columns.append([text and f"{text} {beside}" for text in map(text_of, column.cells)])
            column.used = any(_described(text)[0] for text in set(columns[-1]))
    return list(map(" ".join, zip(*columns, strict=True)))


def _measure(draft: Draft, needed: Mask) -> tuple[Texts, Floats]:
    """Each row's shape, and its side or diameter in mm."""
    texts = _descriptions(draft)
    described = {text: _described(text) for text in set(texts)}
    shapes = np.array([described[text][0] for text in texts], dtype=object)
    sizes = np.array([described[text][1] for text in texts])
    measured = np.zeros(len(draft), dtype=bool)
    for variable, shape in ((SIZE, ""), (SIDE, "cube"), (DIAMETER, "cylinder")):
        if column := draft.one(variable.name):
            values = draft.numbers_of(column, needed=False)
            given = values > 0  # a sheet with both shapes may have a zero for the other one
            beyond = given & needed & variable.excludes(values)
            draft.refuse(beyond, variable.name, column.heading, variable.advice, "out_of_range")
            if shape:
                msg = "is given together with a cube's side; leave one of them blank"
                draft.refuse(
                    given & measured & needed, variable.name, column.heading, msg, "contradiction"
                )
                measured |= given
                shapes[given & (shapes == "")] = shape
            sizes[given] = values[given]
    return shapes, sizes
