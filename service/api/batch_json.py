"""A JSON batch, in rows or in columns, becomes `Rows`, a chunk at a time.

A bad value spoils only its row. Working in chunks bounds the memory that a batch takes beyond its
own parsed JSON, however many results, notes or errors it gives.
"""

from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import TypeAdapter, ValidationError

from service.api import bodies
from service.concrete import bounds
from service.concrete.catalogue import CAST_DATE, PROPERTY, VOID
from service.concrete.request import CastDate
from service.core.arrays import stripped
from service.core.errors import FieldError, Problem, problems_of
from service.core.limits import MAX_OWN_VARIABLES, MAX_TEXT_LENGTH
from service.core.rows import Points, Rows
from service.core.schema import Schema, Text
from service.models.task import Task
from service.reading.table import check_size

CHUNK_ROWS = 10_000  # enough that the fixed cost of a chunk is lost in it
OWN = "other"  # the field that holds a site's own variables

_FREE_TEXT = ("reference", "location", "stratum")  # other text has checks of its own
_NUMBERS = TypeAdapter(list[float | None], config=Schema.model_config)
_TEXTS = TypeAdapter(list[Text | None], config=Schema.model_config)
_DATES = TypeAdapter(list[CastDate | None], config=Schema.model_config)

Columns = dict[str, list[Any]]


class Chunk(NamedTuple):
    rows: Rows
    references: list[str | None] | None  # None if columns were sent without any


def parse(task: Task, body: bytes) -> tuple[Literal["rows", "columns"], Iterator[Chunk]]:
    """The form that was sent, and its chunks, of which there is always at least one."""
    match bodies.load(body):
        case {"rows": rows, **others} if not others:
            if not isinstance(rows, list):
                raise _unusable("Input should be a valid array", "rows")
            check_size(len(rows), 1)
            return "rows", (_from_any_rows(task, rows[part]) for part in _parts(len(rows)))
        case {"columns": columns, **others} if not others:
            return "columns", _column_chunks(task, columns)
    raise _unusable('send either {"rows": [...]} or {"columns": {...}}, and nothing else')


def joined(chunks: Iterable[Chunk]) -> Chunk:
    """Chunks as one, for a task whose rows all have the same layout and no categories."""
    parts, points, size = list(chunks), [], 0
    if len(parts) == 1:
        return parts[0]
    problems: dict[int, list[Problem]] = {}
    unread: set[int] = set()
    for rows, _ in parts:
        problems |= {size + row: found for row, found in rows.problems.items()}
        unread |= {size + row for row in rows.unread}
        points.append(rows.points._replace(row=rows.points.row + size))
        size += len(rows)
    whole = Rows(
        parts[0].rows.layout,
        np.hstack([rows.values for rows, _ in parts]),
        Points._make(map(np.concatenate, zip(*points, strict=True))),
        problems=problems,
        unread=frozenset(unread),
    )
    for name in {name for rows, _ in parts for name in rows.labels}:
        whole.labels[name] = np.concatenate([rows.label(name) for rows, _ in parts])
    references = [reference for _, given in parts for reference in given or ()]
    return Chunk(whole, None if parts[0].references is None else references)


def flat_columns(task: Task) -> dict[str, bool]:
    """The columns of plain values that a batch may have, and whether each is text."""
    return {
        name: variable.is_text
        for name, variable in task.catalogue.items()
        if not variable.is_text or name in task.schema.model_fields
    }


def _unusable(msg: str, *loc: str) -> FieldError:
    return FieldError(Problem(loc, msg, "unusable"))


def _parts(size: int) -> Iterator[slice]:
    return (slice(start, start + CHUNK_ROWS) for start in range(0, max(size, 1), CHUNK_ROWS))


def _from_any_rows(task: Task, given: list[Any]) -> Chunk:
    """Plain and valid rows are turned into columns, which are several times quicker to check."""
    numbers = [name for name, is_text in flat_columns(task).items() if not is_text]
    columns, plain = _as_columns(given), {*numbers, *_FREE_TEXT} & task.schema.model_fields.keys()
    required = [name for name, field in task.schema.model_fields.items() if field.is_required()]
    if (
        columns
        and columns.keys() <= plain
        and None not in given
        and not any(None in columns.get(name, [None]) for name in required)
    ):
        rows, references = _from_flat_columns(task, columns, {}, len(given))
        rows.check_ranges()
        if not rows.problems:
            return Chunk(rows, references or [None] * len(given))
    return _from_rows(task, given)


def _from_rows(task: Task, given: list[Any]) -> Chunk:
    blank = task.schema.model_construct(set(), **dict.fromkeys(task.schema.model_fields))
    requests, problems = [], {}
    for row, fields in enumerate(given):
        bodies.check_row_size(fields)
        try:
            requests.append(task.schema.model_validate(fields))
        except ValidationError as error:
            requests.append(blank)
            problems[row] = problems_of(error)
    rows = task.collect(requests)
    rows.problems |= problems
    rows.unread = frozenset(problems)
    references = [fields.get("reference") if isinstance(fields, dict) else None for fields in given]
    cut = [text[:MAX_TEXT_LENGTH] if isinstance(text, str) else text for text in references]
    return Chunk(rows, _valid_cells(_TEXTS, cut, (), {}))


def _column_chunks(task: Task, columns: Any) -> Iterator[Chunk]:
    if not isinstance(columns, dict):
        raise _unusable("Input should be an object of arrays", "columns")
    for name in columns:
        if name not in task.schema.model_fields and name not in flat_columns(task):
            extra = Problem(("columns", name), "Extra inputs are not permitted", "extra_forbidden")
            raise FieldError(extra)
    own = columns.pop(OWN) if isinstance(columns.get(OWN), dict) else {}
    if OWN in columns and columns[OWN] is None:
        del columns[OWN]
    arrays = [*columns.values(), *own.values()]
    if not all(isinstance(array, list) for array in arrays):
        raise _unusable("Input should be an object of arrays", "columns")
    if len({len(array) for array in arrays}) != 1:
        raise _unusable("give at least one column, and all of the same length", "columns")
    check_size(len(arrays[0]), len(arrays))
    for part in _parts(len(arrays[0])):
        yield _from_columns(task, _cut(columns, part), _cut(own, part), len(arrays[0][part]))


def _cut(columns: Columns, part: slice) -> Columns:
    return {name: column[part] for name, column in columns.items()}


def _from_columns(task: Task, columns: Columns, own: Columns, size: int) -> Chunk:
    """Plain values are read a column at a time. Breaks, specs and curves need each row whole."""
    if OWN in columns and (turned := _as_columns(columns[OWN])) is not None:
        del columns[OWN]
        own = turned
    if columns.keys() <= flat_columns(task).keys() and _are_plain(task, own):
        return _from_flat_columns(task, columns, own, size)
    if own:
        columns[OWN] = _as_objects(own)
    return _from_rows(task, _as_objects(columns))


def _as_objects(columns: Columns) -> list[dict[str, Any]]:
    rows = zip(*columns.values(), strict=True)
    return [{k: v for k, v in zip(columns, row, strict=True) if v is not None} for row in rows]


def _as_columns(objects: list[Any]) -> Columns | None:
    """None unless each cell is an object or null, and there are few enough names."""
    objects = [{} if cell is None else cell for cell in objects]
    if set(map(type, objects)) - {dict} or len(names := set().union(*objects)) > MAX_OWN_VARIABLES:
        return None
    return {name: list(map(dict.get, objects, repeat(name))) for name in sorted(names)}


def _are_plain(task: Task, own: Columns) -> bool:
    """Whether all are names that only a site could have. The schema judges any other."""
    return all(name not in task.catalogue and task.variable(name) for name in own)


def _from_flat_columns(task: Task, columns: Columns, own: Columns, size: int) -> Chunk:
    problems: dict[int, list[Problem]] = {}
    is_text, numbers, texts, bounded = flat_columns(task), {}, {}, {}
    for name, column in columns.items():
        if name == VOID.name:
            column = [str(cell) if isinstance(cell, bool) else cell for cell in column]
        elif name == CAST_DATE.name:
            column = [day and str(day) for day in _valid_cells(_DATES, column, (name,), problems)]
        elif name in PROPERTY and str in map(type, column):
            column = bounded[name] = [bounds.parsed(cell) or cell for cell in column]
        if is_text[name]:
            texts[name] = _valid_cells(_TEXTS, column, (name,), problems)
        else:
            numbers[name] = _valid_cells(_NUMBERS, column, (name,), problems)
    for name, column in own.items():
        variable, kinds = task.variable(name), set(map(type, column))
        if variable and variable.role == "factor" and str in kinds:  # it names levels
            levels = [cell if isinstance(cell, str) else None for cell in column]
            texts[name] = _valid_cells(_TEXTS, levels, (OWN, name), problems)
            if kinds <= {str, type(None)}:
                continue
            column = [None if isinstance(cell, str) else cell for cell in column]
        numbers[name] = _valid_cells(_NUMBERS, column, (OWN, name), problems)
    references = texts.pop("reference", None) if "reference" in columns else None
    arrays = {name: np.fromiter(column, float, size) for name, column in numbers.items()}
    rows = Rows.of(task.layout(arrays), arrays, size)
    for name, column in texts.items():
        is_label = name in task.catalogue and task.catalogue[name].role == "label"
        (rows.labels if is_label else rows.levels)[name] = stripped(column)
    for name, column in bounded.items():
        bounds.record(rows, name, column)
    rows.problems = problems
    return Chunk(rows, references)


def _valid_cells(
    adapter: TypeAdapter[Any],
    column: list[Any],
    loc: tuple[str, ...],
    problems: dict[int, list[Problem]],
) -> list[Any]:
    """The column with each invalid cell made null and recorded."""
    try:
        return adapter.validate_python(column)
    except ValidationError as error:
        for found in error.errors(include_url=False, include_context=False, include_input=False):
            row = int(found["loc"][0])
            problems.setdefault(row, []).append(Problem(loc, found["msg"], found["type"]))
            column[row] = None
        return adapter.validate_python(column)
