"""A file in and a table of answers out, for the command line and the batch routes alike."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

from service.concrete.specification import Specification
from service.core.answers import Answers
from service.grouting import cements, trial_order
from service.grouting.cements import Cement
from service.grouting.investigation import Investigation, summarise
from service.grouting.task import GROUTABILITY
from service.models.model import Model
from service.reading.sheet import ReadOptions, Sheet, read_sheet
from service.reports import answers as output


class Predicted(NamedTuple):
    sheet: Sheet
    answers: Answers
    columns: output.Columns
    cements: Sequence[Cement]
    settings: Sequence[str]  # those that `sheet` does not know of

    def investigation(self) -> Investigation:
        """Of a file of soils."""
        return summarise(self.sheet.rows, self.answers, self.cements, self.sheet.table.geology)

    def trial_advice(self) -> str:
        """A line on the soils to try first, by borehole and depth where the file gives both."""

        def name(row: int) -> str:
            location, depth = self.sheet.rows.label("location"), self.sheet.rows["depth_m"]
            if location[row] and depth[row] >= 0:
                return f"{location[row]} at {depth[row]:g} m"
            return self.sheet.place(row)

        return trial_order.advice(self.answers, name)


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
    supplied = cements.supplied(parsed)
    sheet = read_sheet(data, model.task, "predict", options, model, supplied, specification)
    answers = cements.predict_for(model, sheet.rows, parsed, extrapolate, flat=True)
    if model.task is GROUTABILITY:
        answers.columns = _places(sheet) | answers.columns
    settings = [f"cement {candidate}" for candidate in candidates] + ["extrapolate"] * extrapolate
    if specification:
        settings.append("spec {name} ({sha256:.12})".format_map(specification.identity))
    columns = output.beside(
        sheet, answers, model, typed, settings=settings, repeat_notes=repeat_notes
    )
    return Predicted(sheet, answers, columns, parsed, settings)


def _places(sheet: Sheet) -> dict[str, NDArray[Any]]:
    """Where each sample is from, except for what the file already shows under the same name."""
    rows, shown = sheet.rows, dict(zip(sheet.table.header, sheet.table.columns, strict=True))
    places = {
        "location": rows.label("location"),
        "depth_m": rows["depth_m"],
        "stratum": rows.label("stratum"),
    }
    return {name: cells for name, cells in places.items() if name not in shown}
