"""A file in and a table of answers out, for the command line and the batch routes alike."""

from collections.abc import Sequence
from typing import NamedTuple

from service.concrete.imposed import impose
from service.concrete.specification import Specification
from service.core.answers import Answers
from service.grouting import cements
from service.models.model import Model
from service.reading.sheet import ReadOptions, Sheet, read_sheet
from service.reports import answers as output


class Predicted(NamedTuple):
    sheet: Sheet
    answers: Answers
    columns: output.Columns


def predict_file(
    model: Model,
    data: bytes,
    options: ReadOptions,
    *,
    extrapolate: bool = False,
    candidates: Sequence[str] = (),
    typed: bool = False,
    repeat_notes: bool = True,
    specification: Specification | None = None,
) -> Predicted:
    parsed = cements.parse(candidates)
    supplied = specification.limit_names() if specification else cements.supplied(parsed)
    sheet = read_sheet(data, model.task, "predict", options, model, supplied)
    if specification:
        impose(specification, sheet.rows)
    answers = cements.predict_for(model, sheet.rows, parsed, extrapolate, flat=True)
    settings = [f"cement {candidate}" for candidate in candidates] + ["extrapolate"] * extrapolate
    if specification:
        settings.append("spec {name} ({sha256:.12})".format_map(specification.identity))
    columns = output.beside(
        sheet, answers, model, typed, settings=settings, repeat_notes=repeat_notes
    )
    return Predicted(sheet, answers, columns)
