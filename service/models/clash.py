"""A file that contradicts results which a model has stored."""

from collections.abc import Mapping, Sequence

from typing_extensions import TypedDict

from service.core.errors import InputError

_CLASHES_IN_WORDS, _ROWS_IN_WORDS = 20, 6  # in one message; of one side of one clash


class ClashingRow(TypedDict):
    """`values` has the cells in which the rows of this clash differ."""

    place: str
    values: dict[str, float | str]


class Clash(TypedDict):
    """Stored rows, and the file's rows that would replace them. `test` has their common labels."""

    test: dict[str, float | str]
    stored: list[ClashingRow]
    file: list[ClashingRow]


class ClashError(InputError):
    def __init__(self, clashes: Sequence[Clash]) -> None:
        super().__init__(
            "\n".join(
                [
                    "the file contradicts results that the active model has stored:",
                    *in_words(clashes),
                    "If these are corrections, keep the file's with --replace. If they are further "
                    "tests, give them a reference, date or specimen_id of their own, or send them "
                    "together with the stored results.",
                ]
            )
        )
        self.clashes = list(clashes)


def in_words(clashes: Sequence[Clash]) -> list[str]:
    """A line for each of the first few."""
    lines = [
        f"{_rows(clash['stored'])}, but the file's {_rows(clash['file'])}"
        + (f" ({_cells(clash['test'])})." if clash["test"] else ".")
        for clash in clashes[:_CLASHES_IN_WORDS]
    ]
    more = len(clashes) - len(lines)
    return [line[0].upper() + line[1:] for line in lines] + [f"And {more} more."] * (more > 0)


def _rows(rows: Sequence[ClashingRow]) -> str:
    named = [f"{row['place']} has {_cells(row['values'])}" for row in rows[:_ROWS_IN_WORDS]]
    more = len(rows) - len(named)
    return " and ".join(named + [f"{more} more rows differ"] * (more > 0))


def _cells(cells: Mapping[str, float | str]) -> str:
    return ", ".join(
        f'{name} "{value}"' if isinstance(value, str) else f"{name} {value:.10g}"
        for name, value in cells.items()
    )
