"""A file of results, reviewed: what the command and the route share."""

from hashlib import sha256
from typing import NamedTuple

from service.core.arrays import Ints
from service.core.errors import TooLargeError
from service.core.labels import DATA_ORIGIN
from service.core.limits import MAX_REVIEW_CELLS
from service.models.model import Model
from service.quality.review.findings import Review, review
from service.quality.review.grouping import numbered
from service.quality.review.rule import Terms
from service.quality.review.run import Run
from service.reading.sheet import ReadOptions, Sheet, read_sheet


class ReviewedRun(NamedTuple):
    """A review, with all that a report must say of where it came from."""

    model: Model
    run: Run
    review: Review
    sheet: Sheet | None = None  # None for results that were sent as JSON
    sha256: str = ""  # of the file

    @property
    def is_simulated(self) -> bool:
        origins = set(self.sheet.texts.get(DATA_ORIGIN.name, ())) if self.sheet else set()
        return any(origin.lower() == "simulated" for origin in origins)


def review_file(
    model: Model, data: bytes, options: ReadOptions, terms: Terms, extrapolate: bool
) -> ReviewedRun:
    sheet = read_sheet(data, model.task, "review", options, model)
    if len(sheet.rows) * len(sheet.table.header) > MAX_REVIEW_CELLS:
        raise TooLargeError(f"a review takes at most {MAX_REVIEW_CELLS:,} cells; split the run")
    references, mix_ids = (
        sheet.texts.get(name, [""] * len(sheet.rows)) for name in ("reference", "mix_id")
    )
    run = Run(
        sheet.rows, references, mix_ids, sheet.cast_dates, sheet.place, _lines(sheet), sheet.error
    )
    found = review(model, run, terms, extrapolate)
    return ReviewedRun(model, run, found, sheet, sha256(data).hexdigest())


def _lines(sheet: Sheet) -> Ints | None:
    """See `Run.lines`."""
    lines = numbered(map(sheet.place, range(len(sheet.rows))))
    return lines if lines.max(initial=0) + 1 < len(lines) else None
