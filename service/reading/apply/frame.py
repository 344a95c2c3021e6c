"""A page cut to a layout's range and turned so that records run down, and the header in it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import NamedTuple, Self

import numpy as np

from service.core.arrays import Ints, Mask
from service.core.errors import TooLargeError
from service.core.limits import MAX_COLUMNS
from service.reading.layout import RANGE, Layout
from service.reading.sources.grid import HEADER_SEARCH_ROWS, Cell, Merge, text_of
from service.reading.sources.pages import Codes, Page
from service.reading.table import Cells, place_of
from service.reading.words import LONGEST_HEADING, key_of, tidy

_FILLER = " \t\r\n\u00a0-=_`"


class Heading(NamedTuple):
    text: str  # its tiers joined. No two of one header are alike, and none is empty
    tiers: tuple[str, ...]  # from the top, without the blank ones
    at: int  # its column in the frame


@dataclass
class Frame:
    """Rows keep their places in the page, so that a title above the range can still be read."""

    page: Page
    codes: Codes
    merges: list[Merge]
    first_row: int  # the header is not above this
    first_column: int  # of the page
    across: bool
    _texts: dict[int, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, page: Page, cells: str, across: bool) -> Self:
        found = RANGE.fullmatch(cells or ":")
        assert found
        rows = slice(max(int(found[2] or 1) - 1, 0), int(found[4]) if found[4] else None)
        columns = slice(_column_number(found[1] or "A") - 1, _column_number(found[3]) or None)
        codes, merges = page.codes, page.merges
        if across:
            codes, rows, columns = codes.T, columns, rows
            merges = [
                Merge(top, column, column + width - 1, bottom - top + 1)
                for column, top, bottom, width in merges
            ]
        codes = codes[: rows.stop, columns]
        moved = (merge._replace(column=merge.column - columns.start) for merge in merges)
        within = [m for m in moved if 0 <= m.column < codes.shape[1] and m.top < len(codes)]
        return cls(page, codes, within, rows.start, columns.start, across)

    def texts(self, row: int) -> list[str]:
        if row not in self._texts:
            values, codes = self.page.values, self.codes[row, : MAX_COLUMNS + 1].tolist()
            self._texts[row] = [tidy(text_of(values[code])[:LONGEST_HEADING]) for code in codes]
        return self._texts[row]

    def head(self) -> range:
        """The rows in which a header is looked for."""
        return range(self.first_row, min(self.first_row + HEADER_SEARCH_ROWS, len(self.codes)))

    def place(self, row: int) -> str:
        return place_of(row + 1, is_column=self.across)

    def column_name(self, at: int) -> str:
        return place_of(self.first_column + at + 1, is_column=not self.across)

    def headings(self, top: int, count: int) -> list[Heading]:
        """One for each column, from `count` rows of header.

        A merged cell holds for its whole width. So does an upper cell for the blanks to its right,
        as far as the row below is filled, since a text file cannot show a merge.
        """
        rows = [self._with_merges(row) for row in range(top, min(top + count, len(self.codes)))]
        width = min(self.codes.shape[1], MAX_COLUMNS + 1)
        for merge in self.merged_into(top) if rows else ():
            rows[0][merge.column] = self.texts(merge.top)[merge.column]
        for level, row in enumerate(rows[:-1]):
            for at in () if self._wide_merges[top + level] else range(1, width):
                is_same_group = all(upper[at] == upper[at - 1] for upper in rows[:level])
                if not row[at] and is_same_group and any(r[at] for r in rows[level + 1 :]):
                    row[at] = row[at - 1]
        headings: list[Heading] = []
        seen: Counter[str] = Counter()
        for at in range(width):
            tiers = tuple(row[at] for row in rows if row[at].strip("-"))
            text = " ".join(tiers) or self.column_name(at)
            seen[key := key_of(text)] += 1
            headings.append(Heading(text if seen[key] == 1 else f"{text} #{seen[key]}", tiers, at))
        return headings

    def merged_into(self, row: int) -> list[Merge]:
        """The cells of higher rows that reach down into this one."""
        return [merge for merge in self._tall_merges if merge.top < row <= merge.bottom]

    @cached_property
    def _tall_merges(self) -> list[Merge]:
        last = self.head().stop
        return [m for m in self.merges if m.top < min(m.bottom, last) and m.column <= MAX_COLUMNS]

    def _with_merges(self, row: int) -> list[str]:
        texts = list(self.texts(row))
        for merge in self._wide_merges[row]:
            end = min(merge.column + merge.width, len(texts))
            texts[merge.column : end] = texts[merge.column : merge.column + 1] * (
                end - merge.column
            )
        return texts

    @cached_property
    def _wide_merges(self) -> dict[int, list[Merge]]:
        by_row: dict[int, list[Merge]] = defaultdict(list)
        for merge in self.merges:
            by_row[merge.top] += [merge] * (merge.width > 1)
        return by_row


@dataclass
class Block:
    """A header, and whatever stands under it in one tab."""

    frame: Frame
    top: int
    count: int  # of the header's rows
    headings: list[Heading] = field(init=False)  # but for columns with no heading and no cells

    def __post_init__(self) -> None:
        frame, widths = self.frame, self.frame.page.widths
        if frame.codes.shape[1] > MAX_COLUMNS:
            raise TooLargeError(f"the table has more than {MAX_COLUMNS} columns; split it")
        self.width = frame.codes.shape[1]
        if widths is not None and self.count and not frame.across:
            self.width = int(widths[self.top : self.top + self.count].max()) - frame.first_column
        has_cells = np.count_nonzero(self.body, axis=0)
        self.headings = [
            heading
            for heading in frame.headings(self.top, self.count)[: self.width]
            # Where records run across, a line of the title is a heading with nothing beside it.
            if has_cells[heading.at] or (heading.tiers and not frame.across)
        ]

    @property
    def body(self) -> Codes:
        return self.frame.codes[self.top + self.count :]

    @cached_property
    def are_blank(self) -> Mask:
        """The rows of the body that are empty, or only a ruled line."""
        blank = np.ones(len(self.body), dtype=bool)
        for codes in self.body.T[::-1]:  # most are settled at once, and not by their many names
            blank[blank] = Cells(codes[blank], self.frame.page.values).map(_is_filler)
        return blank

    @property
    def row_numbers(self) -> Ints:
        return np.arange(len(self.body)) + self.top + self.count + 1

    def title(self) -> Iterator[list[str]]:
        """The filled cells of each line that stands above the table."""
        frame = self.frame
        whole = Frame.of(frame.page, "", False)
        first = frame.first_column + min((h.at for h in self.headings), default=0)
        for row in range(min(first if frame.across else self.top, HEADER_SEARCH_ROWS)):
            yield list(filter(None, whole.texts(row)))


def locate(frame: Frame, layout: Layout) -> Block | None:
    """The first rows that have most of the layout's headings; None if none have over half."""
    if not layout.header_rows:
        return Block(frame, frame.first_row, 0)
    wanted = {key_of(column.heading) for column in layout.columns}
    best, found = 0, None
    for top in frame.head():
        if not frame.codes[top].any():
            continue
        keys = {key_of(h.text) for h in frame.headings(top, layout.header_rows) if h.tiers}
        shared = len(keys & wanted)
        if shared > best and 2 * shared > min(len(keys), len(wanted)):
            best, found = shared, top
            if shared == len(keys) and 2 * shared > len(wanted):
                break
    is_enough = best >= min(2, len(wanted))
    return Block(frame, found, layout.header_rows) if found is not None and is_enough else None


def _is_filler(cell: Cell) -> bool:
    return isinstance(cell, str) and not cell.strip(_FILLER)


def _column_number(name: str) -> int:
    return reduce(lambda number, letter: 26 * number + ord(letter) - ord("A") + 1, name, 0)
