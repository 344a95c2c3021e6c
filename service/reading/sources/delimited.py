"""A text table as a grid: any usual separator, with anything above the header."""

import codecs
import csv
import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice

from service.core.errors import InputError, TooLargeError
from service.core.limits import MAX_CELLS, MAX_COLUMNS, MAX_LINES, MIB
from service.reading.table import HEADER_SEARCH_ROWS, Book, Cell, Dialect, Grid, check_size

Score = Callable[[Sequence[Cell]], int]  # how much a row looks like a header

_SEPARATORS = "\t;|,"  # the comma last, since it also stands in numbers and in sentences
_LONGEST_HEADER = 200_000  # characters
_LARGE = 8 * MIB  # past this, the cells could take some hundreds of MB as Python strings
# Unicode, and what Windows saves in Latin, Cyrillic and Chinese letters. Windows-1254 stands for
# 1252 too, since a short file cannot show which it is in: they differ in few letters.
# KZ-1048 stands for Windows-1251, whose Russian letters it shares: with 1251 itself as a candidate,
# chardet takes a long Western table of numbers for Russian.
_ENCODINGS = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be",
    "cp1254", "kz1048", "gb18030",
)  # fmt: skip


def _open(data: bytes) -> io.TextIOWrapper:
    import chardet  # not at start-up: it is large

    data = data.removesuffix(b"\x1a")  # the end-of-file mark of DOS, which is no text
    encoding = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, no_match_encoding=None
    )["encoding"]
    if encoding is None:
        raise InputError(
            "the file is not text in a known encoding; save it as UTF-8, or a table as XLSX"
        )
    return io.TextIOWrapper(io.BytesIO(data), encoding, errors="replace", newline="")


def decode(data: bytes) -> str:
    return _open(data).read()


def read(data: bytes, score: Score) -> Book:
    if max(data.count(b"\n"), data.count(b"\r")) > MAX_LINES:
        raise TooLargeError(f"the file has more than {MAX_LINES:,} lines; split it")
    lines = _open(data)
    head = list(islice(lines, HEADER_SEARCH_ROWS))
    separator, start = _by_headings(head, score) or (_by_shape(head), 0)
    if data.count(separator.encode()) > 2 * MAX_CELLS:
        check_size(1, 2 * MAX_CELLS)
    # Each line of a title is read alone, so that a stray quotation mark there does no harm.
    rows = [_first_row([line], separator) for line in head[:start]]
    later = _strictly(chain(head[start:], lines), separator, start + 1)
    rows += islice(later, HEADER_SEARCH_ROWS)
    grid = Grid("", rows, later_rows=later, is_large_text=len(data) > _LARGE)
    marked = data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    book = Book([grid], dialect=Dialect(separator, byte_order_mark=marked))
    if not lines.encoding.lower().startswith(("utf", "ascii")):
        book.remarks.append(
            f"The text was read as {lines.encoding}; if names look wrong, save the file as UTF-8."
        )
    return book


def _strictly(lines: Iterable[str], separator: str, number: int) -> Iterator[list[Cell]]:
    try:
        for row in _rows(lines, separator, strict=True):
            yield row
            number += 1
    except csv.Error as error:
        raise InputError(
            f"row {number}: a quotation mark is unclosed or misplaced ({error})"
        ) from None


def _by_headings(head: Sequence[str], score: Score) -> tuple[str, int] | None:
    """The separator and the line that give the likeliest header, if any gives two headings."""
    best, found = 1, None
    for number, line in enumerate(head):
        for separator in _SEPARATORS:
            if separator in line or line.count('"') % 2:
                # A heading may hold a line break, so a row is read from here on.
                points = score(_first_row(head[number:], separator)[:MAX_COLUMNS])
                if points > best:
                    best, found = points, (separator, number)
    return found


def _by_shape(head: Sequence[str]) -> str:
    """The separator that divides the most lines into the same number of cells."""

    def alike(separator: str) -> int:
        widths = Counter(len(_first_row([line], separator)) for line in head)
        return max((count for width, count in widths.items() if width > 1), default=0)

    best = max(_SEPARATORS, key=alike)
    return best if alike(best) else ","


def _rows(lines: Iterable[str], separator: str, strict: bool) -> Iterator[list[Cell]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)  # type: ignore[return-value]


def _first_row(lines: Sequence[str], separator: str) -> list[Cell]:
    try:
        return next(_rows((line[:_LONGEST_HEADER] for line in lines), separator, strict=False))
    except csv.Error:
        return []
