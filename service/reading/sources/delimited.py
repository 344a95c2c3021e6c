"""A text table's rows, in a stated encoding and with a stated separator."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from service.core.errors import InputError, TooLargeError
from service.core.limits import MAX_CELLS, MAX_LINES
from service.reading.questions import Answer, Question, QuestionsError
from service.reading.sources.grid import HEADER_SEARCH_ROWS

# Unicode, and what Windows saves in Latin, Cyrillic and Chinese letters. Windows-1254 stands for
# 1252 too, since a short file cannot show which it is in: they differ in few letters.
# KZ-1048 stands for Windows-1251, whose Russian letters it shares: with 1251 itself as a candidate,
# chardet takes a long Western table of numbers for Russian.
_ENCODINGS = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be",
    "cp1254", "kz1048", "gb18030",
)  # fmt: skip
_END_OF_FILE = b"\x1a"  # the mark of DOS, which is no text


def likeliest_encoding(data: bytes) -> str:
    import chardet  # not at start-up: it is large

    data = data.removesuffix(_END_OF_FILE)
    encoding = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, no_match_encoding=None
    )["encoding"]
    if encoding is None:
        raise InputError(
            "the file is not text in a known encoding; save it as UTF-8, or a table as XLSX"
        )
    return encoding.lower()


def lines(data: bytes, encoding: str) -> io.TextIOWrapper:
    content = io.BytesIO(data.removesuffix(_END_OF_FILE))
    return io.TextIOWrapper(content, encoding, errors="replace", newline="")


def decode(data: bytes) -> str:
    return lines(data, likeliest_encoding(data)).read()


def rows(data: bytes, encoding: str, separator: str, quoted: bool) -> Iterator[list[str]]:
    """Stops where a quotation mark would turn whole rows into the text of one cell."""
    if max(data.count(b"\n"), data.count(b"\r")) > MAX_LINES:
        raise TooLargeError(f"the file has more than {MAX_LINES:,} lines; split it")
    if data.count(separator.encode()) > 4 * MAX_CELLS:
        raise TooLargeError(f"the table has more than {MAX_CELLS:,} cells; split it")
    text = lines(data, encoding)
    head = list(islice(text, HEADER_SEARCH_ROWS))
    counts = Counter(line.count(separator) for line in head if separator in line)
    usual = max(counts, key=counts.__getitem__, default=1)
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(
        chain(head, text), delimiter=separator, skipinitialspace=True, quoting=quoting
    )
    line = 0
    try:
        for row in reader:
            if reader.line_num > line + 1 and _holds_a_row(row, separator, usual):
                raise _stray_quote(line + 1)
            line = reader.line_num
            yield row
    except csv.Error:  # a cell past the library's limit of length
        raise _stray_quote(line + 1) from None


def _holds_a_row(row: list[str], separator: str, usual: int) -> bool:
    """Whether a further line of some cell has as many separators as the file's rows have."""
    return any(line.count(separator) >= usual for cell in row for line in cell.splitlines()[1:])


def _stray_quote(line: int) -> QuestionsError:
    answers = (Answer("read", "quoted=no"),)
    return QuestionsError([Question("stray_quote", fields={"line": line}, answers=answers)])
