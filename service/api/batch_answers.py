"""Many predictions, as JSON rows, JSON columns or a file: what the batch routes share."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import orjson
from fastapi import Request, Response
from typing_extensions import TypedDict

from service.api import batch_json
from service.api.batch_json import Chunk
from service.api.bodies import is_json
from service.api.errors import Fault, faults
from service.api.files import BatchOptions, answer_file
from service.api.json_parts import without_brackets
from service.api.routing import QueryError
from service.api.single_answers import model_for
from service.api.spool import SpooledResponse
from service.api.state import state_of
from service.concrete.row_limits import impose
from service.concrete.specification import Specification
from service.core.answers import Answers, Note
from service.core.errors import Problem, describe
from service.core.limits import MAX_ERRORS_DESCRIBED
from service.grouting import cements
from service.grouting.results import places
from service.grouting.task import GROUTABILITY
from service.models.model import Model, Provenance
from service.models.task import Task

_NOT_DESCRIBED = f"invalid; only the first {MAX_ERRORS_DESCRIBED} such rows are described"

Answered = Iterable[tuple[Chunk, Answers]]


class RowError(TypedDict):
    error: str
    detail: list[Fault]
    reference: str | None


class ColumnResults(TypedDict):
    """The flat result fields, with `notes` and `error`. The outer `notes` hold for every row."""

    columns: dict[str, list[Any]]
    notes: list[Note]
    model: Provenance
    rows_in_error: int


def answer_batch(
    request: Request,
    task: Task,
    body: bytes,
    options: BatchOptions,
    candidates: Sequence[str] = (),
    compares_rows: bool = False,
    specification: Specification | None = None,
) -> Response:
    """`compares_rows` says that some flat result, such as a rank, depends on the other rows."""
    model = model_for(request, task.name, options)
    if not is_json(request.scope, body):
        return answer_file(request, model, body, options, candidates, specification)
    if options.are_for_a_file():
        msg = "set, sheet, column, format=xlsx and format=html apply to a file, not to JSON"
        raise QueryError(Problem((), msg, "unusable"))
    form, chunks = batch_json.parse(task, body)
    if compares_rows and form == "columns":
        chunks = iter([batch_json.joined(chunks)])
    grouts = cements.parse(candidates)

    def answered() -> Answered:
        for chunk in chunks:
            if specification:
                impose(specification, chunk.rows)
            answers = cements.predict_for(
                model, chunk.rows, grouts, options.extrapolate, flat=form == "columns"
            )
            state_of(request).metrics.count_answers(model, answers)
            yield chunk, answers

    write = _json_rows if form == "rows" else _json_columns
    return SpooledResponse(write(model, answered()), {"content-type": "application/json"})


class _Errors:
    """Describes a batch's first bad rows, and counts them all."""

    def __init__(self) -> None:
        self.count = 0

    def of(self, chunk: Chunk) -> Iterator[tuple[int, str, list[Problem]]]:
        for row, problems in sorted(chunk.rows.problems.items()):
            self.count += 1
            if self.count <= MAX_ERRORS_DESCRIBED:
                yield row, describe(problems), problems
            else:
                yield row, _NOT_DESCRIBED, []


def _json_rows(model: Model, answered: Answered) -> Iterator[bytes]:
    """The answer in pieces, so that only one chunk's results are ever held."""
    errors, first_row = _Errors(), 0
    yield b'{"results":['
    for chunk, answers in answered:
        references = chunk.references or []
        results = model.results(chunk.rows, answers, references)
        for row, error, problems in errors.of(chunk):
            detail = faults(problems, "body", "rows", first_row + row)
            results[row] = RowError(error=error, detail=detail, reference=references[row])
        yield b"," if first_row else b""
        yield without_brackets(results)
        first_row += len(results)
    yield b"],%s}" % without_brackets({"model": model.provenance, "rows_in_error": errors.count})


def _json_columns(model: Model, answered: Answered) -> Iterator[bytes]:
    """The notes, which can be long, are written at once. The other columns wait, as JSON text."""
    errors = _Errors()
    waiting: list[tuple[int, dict[str, bytes]]] = []
    yield b'{"columns":{"notes":['
    for chunk, answers in answered:
        size = len(chunk.rows)
        yield b"," if waiting else b""
        yield without_brackets(answers.notes_by_row(size, ()))
        columns: dict[str, Any] = {
            name: np.ascontiguousarray(cells) if cells.dtype.kind == "f" else cells.tolist()
            for name, cells in answers.columns.items()
        }
        columns["error"] = [None] * size
        for row, error, _ in errors.of(chunk):
            columns["error"][row] = error
        if model.task is GROUTABILITY:
            columns |= places(chunk.rows)
        if chunk.references is not None:
            columns["reference"] = chunk.references
        waiting.append((size, {name: without_brackets(cells) for name, cells in columns.items()}))
    for name in dict.fromkeys(name for _, texts in waiting for name in texts):
        yield b"],%s:[" % orjson.dumps(name)
        for at, (size, texts) in enumerate(waiting):
            yield b"," if at else b""
            yield texts.pop(name, b"") or without_brackets([None] * size)
    rest = {"notes": model.notes, "model": model.provenance, "rows_in_error": errors.count}
    yield b"]},%s}" % without_brackets(rest)
