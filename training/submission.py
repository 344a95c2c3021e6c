"""What training is given: a file, or the JSON that a review takes."""

from codecs import BOM_UTF8
from dataclasses import dataclass, replace
from typing import Protocol

from service.concrete.register_json import rows_of_results
from service.core.arrays import Texts
from service.core.errors import InputError, describe
from service.core.rows import Rows
from service.models.model import Model
from service.models.store import Store
from service.models.task import Task
from service.reading import roles, saved
from service.reading.layout import Layout
from service.reading.sheet import ReadOptions, read_sheet

_MOST_LISTED = 50


class Submission(Protocol):
    """Rows of results, each with its place in what the user sent."""

    rows: Rows
    layout: Layout | None

    def place(self, row: int) -> str: ...
    def told(self) -> list[str]: ...
    def unused_cells(self) -> dict[str, Texts]: ...
    def refuse_bad_rows(self) -> None: ...


@dataclass
class _Json:
    rows: Rows
    layout: Layout | None = None

    def place(self, row: int) -> str:
        return f"result {row + 1}"

    def told(self) -> list[str]:
        return [f"Read {len(self.rows):,} results."]

    def unused_cells(self) -> dict[str, Texts]:
        return {}

    def refuse_bad_rows(self) -> None:
        if bad := sorted(self.rows.problems.items()):
            lines = (f"{self.place(row)}: {describe(found)}" for row, found in bad[:_MOST_LISTED])
            raise InputError("\n".join([f"{len(bad)} results need correcting:", *lines]))


def read(
    content: bytes, task: Task, options: ReadOptions, store: Store, active: Model | None
) -> Submission:
    if not (roles.is_concrete(task) and content.removeprefix(BOM_UTF8).lstrip()[:1] == b"{"):
        return read_sheet(
            content, task, "train", replace(options, saved=saved.everything(store)), active
        )
    if options.sheet or options.settings or options.columns or options.read or options.layout:
        raise InputError("the options on how to read a sheet do not apply to JSON")
    from service.api import bodies  # slow to import, and a file does not need it
    from service.api.routes.review import ReviewRequest

    return _Json(rows_of_results(bodies.parse(ReviewRequest, content).results))
