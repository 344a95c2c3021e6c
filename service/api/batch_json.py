"""A JSON batch, in rows or in columns, becomes `Rows`, a chunk at a time.

The task's schema is the one judge of a value. A chunk of plain values that all have their field's
type is taken a column at a time, which is several times quicker; any other chunk is put to the
schema row by row, so that a bad value spoils only its row. Working in chunks bounds the memory that
a batch takes beyond its own parsed JSON, however many results, notes or errors it gives.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import repeat
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import FailFast, TypeAdapter, ValidationError, create_model

from service.api import bodies
from service.core.errors import FieldError, Problem, problems_of
from service.core.limits import MAX_OWN_VARIABLES, MAX_TEXT_LENGTH
from service.core.rows import Points, Rows
from service.core.schema import Columns, Schema, Text, schema_of
from service.models.task import Task
from service.reading.table import check_size

CHUNK_ROWS = 10_000  # enough that the fixed cost of a chunk is lost in it
OWN = "other"  # the field that holds a site's own variables

_REFERENCE = "reference"
_TEXT = TypeAdapter[str](Text)


class Chunk(NamedTuple):
    rows: Rows
    references: list[str | None] | None  # None if flat columns were sent without any


def parse(task: Task, body: bytes) -> tuple[Literal["rows", "columns"], Iterator[Chunk]]:
    """The form that was sent, and its chunks, of which there is always at least one."""
    match bodies.load(body):
        case {"rows": rows, **others} if not others:
            if not isinstance(rows, list):
                raise _unusable("Input should be a valid array", "rows")
            check_size(len(rows), 1)
            return "rows", (_from_rows(task, rows[part]) for part in _parts(len(rows)))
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


@cache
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


def _from_rows(task: Task, given: list[Any]) -> Chunk:
    fields, columns = task.schema.model_fields, _as_columns(given)
    required = (columns.get(name, [None]) for name, field in fields.items() if field.is_required())
    is_whole = None not in given and not any(None in column for column in required)
    is_known = columns and columns.keys() <= fields.keys()
    if is_whole and is_known and (chunk := _by_column(task, columns, {}, len(given))):
        chunk.rows.check_ranges()
        if not chunk.rows.problems:
            return Chunk(chunk.rows, chunk.references or [None] * len(given))
    return _row_by_row(task, task.schema, given)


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
    if OWN in columns and (turned := _as_columns(columns[OWN])):
        del columns[OWN]
        own = turned
    if chunk := _by_column(task, columns, own, size):
        return chunk
    gives_references = _REFERENCE in columns or not columns.keys() <= flat_columns(task).keys()
    if own:
        columns[OWN] = _as_objects(own)
    chunk = _row_by_row(task, _with_flat_columns(task), _as_objects(columns))
    return chunk if gives_references else Chunk(chunk.rows, None)


def _as_objects(columns: Columns) -> list[dict[str, Any]]:
    rows = zip(*columns.values(), strict=True)
    return [{k: v for k, v in zip(columns, row, strict=True) if v is not None} for row in rows]


def _as_columns(objects: list[Any]) -> Columns:
    """Empty unless each cell is an object or null, and there are few enough names."""
    objects = [{} if cell is None else cell for cell in objects]
    if set(map(type, objects)) - {dict} or len(names := set().union(*objects)) > MAX_OWN_VARIABLES:
        return {}
    return {name: list(map(dict.get, objects, repeat(name))) for name in sorted(names)}


def _by_column(task: Task, columns: Columns, own: Columns, size: int) -> Chunk | None:
    """None unless every cell is a plain value of its field's type. Ranges are checked later."""
    flat, fields = flat_columns(task), task.schema.model_fields
    if not columns.keys() <= flat.keys():
        return None
    types = {name: fields[name].rebuild_annotation() if flat[name] else float for name in columns}
    given = dict(columns)
    for name, cells in own.items():
        if name in task.catalogue or not (variable := task.variable(name)):
            return None
        names_levels = variable.role == "factor" and set(map(type, cells)) <= {str, type(None)}
        given[f"{OWN}.{name}"], types[f"{OWN}.{name}"] = cells, Text if names_levels else float
    try:
        valid = {name: _column_of(types[name]).validate_python(given[name]) for name in given}
    except ValidationError:
        return None
    return Chunk(task.from_columns(valid, size), valid.get(_REFERENCE))


@cache
def _column_of(kind: Any) -> TypeAdapter[list[Any]]:
    return TypeAdapter(Annotated[list[kind | None], FailFast()], config=Schema.model_config)


@cache
def _with_flat_columns(task: Task) -> type[Schema]:
    """The task's schema, with the columns that stand for its nested fields, such as one break."""
    names = [name for name in flat_columns(task) if name not in task.schema.model_fields]
    flat = schema_of("Flat", (task.catalogue[name] for name in names))
    return create_model("ColumnsRow", __base__=(flat, task.schema))


def _row_by_row(task: Task, schema: type[Schema], given: list[Any]) -> Chunk:
    blank = schema.model_construct(set(), **dict.fromkeys(schema.model_fields))
    requests, references, problems = [], [], {}
    for row, fields in enumerate(given):
        bodies.check_row_size(fields)
        try:
            requests.append(schema.model_validate(fields))
            references.append(getattr(requests[-1], _REFERENCE))
        except ValidationError as error:
            requests.append(blank)
            references.append(_reference_of_bad_row(fields))
            problems[row] = problems_of(error)
    rows = task.collect(requests)
    rows.problems |= problems
    rows.unread = frozenset(problems)
    return Chunk(rows, references)


def _reference_of_bad_row(fields: Any) -> str | None:
    given = fields.get(_REFERENCE) if isinstance(fields, dict) else None
    if isinstance(given, str):
        return given[:MAX_TEXT_LENGTH]
    with suppress(ValidationError):
        return _TEXT.validate_python(given)
    return None
