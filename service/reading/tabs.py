"""A file's bytes as one table: its format, the tabs that hold records, and those tabs joined."""

from collections import Counter
from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import NamedTuple

from service.concrete.catalogue import AGE, MIX_ID, REQUIRED
from service.core.errors import InputError
from service.reading import grading as curves
from service.reading import header
from service.reading.grading.ags_groups import is_ags_grid
from service.reading.instructions import Glossary
from service.reading.sources import delimited
from service.reading.table import Book, Cell, Table, check_size, listed

RESULTS_TAB = "Results"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # a zip file, and the older compound file
_NO_TABLES = {b"%PDF": "pdf", b"\x89PNG": "image", b"\xff\xd8\xff": "image", b"GIF8": "image"}


class SeveralTablesError(InputError):
    """The user must choose a tab."""

    def __init__(self, names: Sequence[str], why: str) -> None:
        self.cause = f"several sheets hold a table ({listed(names, 40)}), and {why}"
        self.names = names
        super().__init__(f"{self.cause}; name one with --sheet, or ?sheet= over HTTP")


class Found(NamedTuple):
    table: Table
    tabs: Sequence[str] = ()  # those that it was read from
    mixes: tuple[str, Table] | None = (
        None  # a tab that gives the weights of the mixes that it names
    )


def kind_of(data: bytes) -> str:
    """ "ags", "table", or what else the file is."""
    other = next((kind for start, kind in _NO_TABLES.items() if data.startswith(start)), None)
    if data[:100].lstrip().startswith((b'{"', b"{\n", b"{\r", b"[{")):
        return "json"
    return other or ("ags" if not data.startswith(_WORKBOOKS) and curves.is_ags(data) else "table")


def open_book(data: bytes, glossary: Glossary, tab: str | None) -> Book:
    if not data or data.isspace():
        raise InputError("the file is empty")
    kind = kind_of(data)
    if kind == "ags":
        return Book([], is_table=False)
    if kind != "table":
        name = {"pdf": "a PDF", "image": "a picture", "json": "JSON"}[kind]
        raise InputError(f"the file is {name}, not a table; give the sheet itself as CSV or XLSX")
    if data.startswith(_WORKBOOKS):
        from service.reading.sources import workbook  # not at start-up: it is large

        return workbook.read(data, tab)
    return delimited.read(data, glossary.score)


def find_table(data: bytes, book: Book, glossary: Glossary) -> Found:
    """The book's grids are used up, so that a large file is not held twice."""
    takes_curves = not glossary.vocabulary.has_mixes
    if not book.is_table:
        if not takes_curves:
            raise InputError("an AGS file gives grading curves, for groutability only")
        return Found(curves.from_ags(data))
    if takes_curves and (table := _curves(book, glossary)) is not None:
        if any(is_ags_grid(grid.rows) for grid in book.grids):
            book.is_table = False
            return Found(table)
        for grid in book.grids:
            table.remarks += header.hidden_remarks(grid, grid.hidden_rows)
        return Found(table, [grid.name for grid in book.grids])
    tables = _tables(book, glossary)
    book.grids = []
    if RESULTS_TAB in tables and "model_id" in tables[RESULTS_TAB].header:  # our own output
        return Found(tables[RESULTS_TAB], [RESULTS_TAB])
    fields = {name: _fields(table, glossary) for name, table in tables.items()}
    recipes = [name for name in tables if _only_lists_mixes(fields[name], glossary)]
    records = [name for name in tables if name not in recipes] or recipes
    if len(recipes) > 1 and len(records) < len(tables):
        raise SeveralTablesError(list(tables), "more than one of them lists mixes")
    if any(not _alike(fields[name], fields[records[0]], glossary) for name in records):
        raise SeveralTablesError(records, "they are laid out differently")
    table = _joined({name: tables[name] for name in records}, glossary)
    has_mixes = recipes and recipes != records
    return Found(table, records, (recipes[0], tables[recipes[0]]) if has_mixes else None)


def _curves(book: Book, glossary: Glossary) -> Table | None:
    """A text file is held whole only if its first rows show that it has curves."""
    grids = {grid.name: grid.rows for grid in book.grids}
    with suppress(InputError):  # the rest of the rows may mend it
        if not book.tab_names and curves.from_grids(grids, glossary.mapping) is None:
            return None
    for grid in book.grids:
        grid.rows += grid.later_rows
    return curves.from_grids(grids, glossary.mapping)


def _tables(book: Book, glossary: Glossary) -> dict[str, Table]:
    headers = [(grid, *header.find(grid, glossary.score)) for grid in book.grids]
    least = min(max((score for _, _, score in headers), default=0), header.CLEARLY_A_HEADER)
    starts = [(grid, start) for grid, start, score in headers if score >= max(least, 1)]
    if least < 2:
        guessed = [(grid, header.guess(grid)) for grid in book.grids]
        starts = [(grid, start) for grid, start in guessed if start is not None] or starts
    if not starts:
        task = glossary.vocabulary.task
        example = task.missing(())[0]
        raise InputError(f"found no header row with {task.name} columns, such as {example}")
    tables = {grid.name: header.table_of(grid, start, glossary) for grid, start in starts}
    if not any(tables.values()):
        raise InputError("the file has a header but no rows")
    return {name: table for name, table in tables.items() if table}


def _fields(table: Table, glossary: Glossary) -> set[str]:
    return {
        meaning.field for meaning in map(glossary.meaning, table.header) if not meaning.loose
    } - {""}


def _only_lists_mixes(fields: set[str], glossary: Glossary) -> bool:
    tested = any(glossary.vocabulary.variable(field).role == "result" for field in fields)
    weights = {MIX_ID.name, *REQUIRED} - {AGE.name}
    return weights <= fields and AGE.name not in fields and not tested


def _alike(one: set[str], other: set[str], glossary: Glossary) -> bool:
    """One month may have an ingredient or a test that another lacks, but nothing else."""
    differing = map(glossary.vocabulary.variable, one ^ other)
    outcome = glossary.vocabulary.task.outcome
    return all(
        v.role in ("ingredient", "result") and not v.required and v is not outcome
        for v in differing
    )


def _joined(tables: dict[str, Table], glossary: Glossary) -> Table:
    """One under another, with the columns of the same meaning lined up."""
    if len(tables) == 1:
        return next(iter(tables.values()))
    joined = Table([], [], [])
    columns: dict[Hashable, list[Cell]] = {}
    tabs: list[str] = []
    for name, table in tables.items():
        seen: Counter[Hashable] = Counter()
        for heading, cells in zip(table.header, table.columns, strict=True):
            meaning = glossary.meaning(heading)
            key = meaning._replace(rank=0) if meaning.field else heading.casefold()
            seen[key] += 1
            if (key, seen[key]) not in columns:
                joined.header.append(heading)
                check_size(len(tabs) + len(table), len(joined.header))
            column = columns.setdefault((key, seen[key]), [])
            column += [*[""] * (len(tabs) - len(column)), *cells]
        joined.problems |= {len(tabs) + row: found for row, found in table.problems.items()}
        joined.row_numbers += table.row_numbers
        joined.remarks += table.remarks
        joined.title += f" {table.title}"
        tabs += [name] * len(table)
    check_size(len(tabs), len(joined.header))
    joined.columns = [cells + [""] * (len(tabs) - len(cells)) for cells in columns.values()]
    joined.tabs = tabs
    _refuse_copies(joined)
    return joined


def _refuse_copies(table: Table) -> None:
    """A copy of a tab, or a tab that gathers the others, would count each result twice."""
    first_seen: dict[int, str] = {}
    repeats: Counter[str] = Counter()
    for tab, *cells in zip(table.tabs, *table.columns, strict=True):
        original = first_seen.setdefault(hash(tuple(cells)), tab)
        if original != tab:
            repeats.update((tab, original))
    sizes = Counter(table.tabs)
    if any(2 * count > sizes[tab] for tab, count in repeats.items()):
        raise SeveralTablesError(list(sizes), "some of them hold the same rows")
