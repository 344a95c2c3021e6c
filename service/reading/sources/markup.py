"""What a workbook's XML says of a tab that calamine does not, and a bounded way to parse it."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, NoReturn
from xml.parsers import expat

from service.core.errors import TooLargeError
from service.core.limits import MAX_CELLS, MAX_LINES, MIB
from service.reading.sources.grid import UNCALCULATED, Grid, Merge, as_percentage

TOO_LARGE = (
    f"the workbook's tabs reach past the limit of {MAX_CELLS:,} cells in all, or {MAX_LINES:,} "
    "rows; clear any stray cells, choose one tab, or split it"
)
_PIECE = MIB // 16  # parsed in one call, during which other threads may have to wait
# The parser's time grows with the square of a tag's length, and its memory with the nesting.
# No spreadsheet program comes near either limit.
_LONGEST_TAG, _DEEPEST = 2 * MIB, 10_000


def check_extent(cells: int, rows: int) -> None:
    if cells > MAX_CELLS or rows > MAX_LINES:
        raise TooLargeError(TOO_LARGE)


class Blocks:
    """Rectangles of cells, packed because there may be millions. Places count from zero."""

    def __init__(self) -> None:
        self._edges = array("i")
        self.bottom = self.right = 0

    def add(self, row: int, column: int, height: int = 1, width: int = 1) -> None:
        self._edges.extend((row, row + height, column, column + width))
        self.bottom, self.right = max(self.bottom, row + height), max(self.right, column + width)

    def __iter__(self) -> Iterator[tuple[slice, slice]]:
        edges = iter(self._edges)
        for top, bottom, left, right in zip(edges, edges, edges, edges, strict=True):
            yield slice(top, bottom), slice(left, right)


@dataclass
class Markup:
    """Of one tab."""

    merges: list[Merge] | None = None  # None where calamine gives them
    hidden_rows: Blocks = field(default_factory=Blocks)
    percentages: Blocks = field(default_factory=Blocks)
    uncalculated: Blocks = field(default_factory=Blocks)

    def show(self, grid: Grid) -> None:
        """Mend the cells: 40% is stored as 0.4, and an uncalculated formula as blank or zero."""
        # Calamine leaves out the last rows and columns if they hold nothing but such blanks.
        _extend(grid, self.uncalculated.bottom, self.uncalculated.right)
        numbers = range(1, len(grid.rows) + 1)
        grid.hidden_rows = [number for rows, _ in self.hidden_rows for number in numbers[rows]]
        for blocks, shown in (
            (self.percentages, as_percentage),
            (self.uncalculated, lambda cell: UNCALCULATED),
        ):
            for rows, columns in blocks:
                for row in grid.rows[rows]:
                    row[columns] = map(shown, row[columns])


def _extend(grid: Grid, height: int, width: int) -> None:
    """Add blank cells until the grid is a rectangle of at least this size."""
    height, width = max(height, len(grid.rows)), max(width, len(grid.rows[0]) if grid.rows else 0)
    check_extent(height * width, height)
    grid.rows += [[] for _ in range(height - len(grid.rows))]
    for row in grid.rows:
        if len(row) < width:
            row += [""] * (width - len(row))


def parse_in_pieces(parser: expat.XMLParserType, part: IO[bytes]) -> Iterator[None]:
    """Feed a part of a workbook to a parser's handlers, pausing after each piece."""
    ended: list[str] = []
    parser.EndElementHandler = ended.append
    parser.StartDoctypeDeclHandler = _refuse  # it could define entities of any size
    parser.buffer_text = True
    fed = depth = 0
    while piece := part.read(_PIECE):
        parser.Parse(piece)
        fed += len(piece)
        depth += piece.count(b"<") - piece.count(b"</") - len(ended)  # never too few
        ended.clear()
        if fed - parser.CurrentByteIndex > _LONGEST_TAG or depth > _DEEPEST:
            _refuse()
        yield
    parser.Parse(b"", True)
    yield


def _refuse(*_: object) -> NoReturn:
    raise ValueError("no spreadsheet program writes such XML")
