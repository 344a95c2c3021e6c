"""The one header finder: which rows head a page's table, and which way its records run."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from service.grouting.catalogue import SIEVE_SIZE
from service.reading import roles
from service.reading.apply import dates, numbers
from service.reading.apply.frame import Block, Frame
from service.reading.apply.rows import is_sentence
from service.reading.layout import LABEL, OPEN, Layout
from service.reading.roles import READING
from service.reading.sources.pages import Page
from service.reading.suggest.brief import Brief
from service.reading.suggest.qualifiers import Meaning
from service.reading.suggest.vocabulary import MARK
from service.reading.suggest.wording import dissect
from service.reading.words import words

# A row's score: each field that it names counts double a label. A title may mention two fields.
FIELD, A_TABLE, CLEARLY_A_HEADER = 2, 4, 6
LEAST_SIEVES = 3  # a table of soils may have two columns such as "Passing 0.6 mm"
_ANY_TEXT = 0.01  # so that a header in an unknown language is still found
_MOST_TIERS = 2  # above the main row of a header, and below it: a quantity, its ages, its specimens
_FIRST_SIEVES = 8  # rows under a heading, in which sieves are looked for
_QUALIFIES = {"unit", "other", "caption", "bulk", "mean", "required", "least", "most", "another"}
_QUALIFIES |= {"strength_mpa", "load_kn", "passing", "retained", "sieve_size", "cube", "cylinder"}


class Found(NamedTuple):
    frame: Frame
    top: int
    rows: int
    score: float

    def block(self) -> Block:
        return Block(self.frame, self.top, self.rows)


def is_an_answer(block: Block) -> bool:
    """Whether groutwall wrote this table, as it does a design that is then filled in."""
    return any(heading.text == "model_id" for heading in block.headings)


def is_figure(text: str) -> bool:
    """A bare number or a date."""
    if not any(map(str.isdigit, text)) or text[0] in "<>":
        return False
    if (number := numbers.split(text)) and number[1] in ("", "%"):
        return True
    day = dates.written(text) if sum(map(str.isalpha, words(text))) < 3 else None
    return bool(day and day.year)


def score(row: Sequence[str], brief: Brief, is_a_column: bool = False) -> float:
    """How much a row looks like a header. Down a column, bare sizes need a heading of their own."""
    figures = [text for text in row if is_figure(text)]
    texts = [text for text in row if text and text not in figures and not text.endswith(":")]
    has_sizes = not (brief.is_concrete or is_a_column) and _are_sizes(figures)
    if len(figures) > len(texts) and not has_sizes:
        return 0
    meanings = {brief.meaning([text]) for text in texts}
    sieves = sum(bool(found.sieve) for found in meanings)
    points = sum(_points(found) for found in meanings) + _ANY_TEXT * len(texts)
    if has_sizes:
        return points + A_TABLE
    if len(texts) < 2:
        return min(points, 1) * (not figures)
    return max(points + FIELD * (sieves >= LEAST_SIEVES) - FIELD * len(figures), 0)


def _points(found: Meaning) -> int:
    if found.role == OPEN:
        return found.is_declared
    return 1 if found.role == LABEL or found.is_weak else FIELD


def _are_sizes(figures: Sequence[str]) -> bool:
    """Sieves stand in order of size, whereas samples are numbered 1, 2, 3."""
    try:
        sizes = [float(text.replace(",", ".")) for text in figures]
    except ValueError:
        return False
    steps = [after - before for before, after in pairwise(sizes)]
    is_in_order = all(step > 0 for step in steps) or all(step < 0 for step in steps)
    return len(sizes) >= LEAST_SIEVES and is_in_order and (set(steps) != {1} or min(sizes) < 0)


def find(page: Page, layout: Layout, brief: Brief) -> Found | None:
    """`layout` has whatever the user has stated of the range, the direction and the rows."""
    down, across = (Frame.of(page, layout.range, turned) for turned in (False, True))
    frame = across if layout.records == "across" else down
    if brief.options.said("records"):
        found = _best(frame, brief)
    else:
        found = None if brief.is_concrete else _beside_a_column_of_sizes(down, across, brief)
        found = found or _best(down, brief)
        if not found or found.score < CLEARLY_A_HEADER:
            turned = _best(across, brief)
            found = turned if turned and turned.score >= CLEARLY_A_HEADER else found
    if not brief.options.said("header_rows"):
        return found
    # Stated rows of header start where the range does, if it gives a row.
    if found and layout.header_rows and not layout.range.partition(":")[0][-1:].isdigit():
        return found._replace(rows=layout.header_rows)
    is_within = frame.first_row < len(frame.codes)
    return Found(frame, frame.first_row, layout.header_rows, A_TABLE) if is_within else None


def _best(frame: Frame, brief: Brief) -> Found | None:
    """The best row; but an earlier one, if that is clearly a header and has records under it."""
    best, main = 0.0, 0
    for row in frame.head():
        texts = frame.texts(row)
        if best >= A_TABLE and any(map(is_figure, texts)):
            if best >= CLEARLY_A_HEADER:
                break
            continue
        points = score(texts, brief, frame.across)
        heads_figures = row + 1 < len(frame.codes) and any(map(is_figure, frame.texts(row + 1)))
        if points > best and (points >= 1 or heads_figures):
            best, main = points, row
    return _with_tiers(frame, main, best, brief) if best else None


def _with_tiers(frame: Frame, main: int, points: float, brief: Brief) -> Found:
    top, end = main, main + 1
    while top > max(main - _MOST_TIERS, frame.first_row) and _is_upper_tier(frame, top - 1, brief):
        top -= 1
    last = min(main + 1 + _MOST_TIERS, len(frame.codes))
    while end < last and _is_lower_tier(frame, top, end, brief):
        end += 1
    return Found(frame, top, end - top, points)


def _is_upper_tier(frame: Frame, row: int, brief: Brief) -> bool:
    """It tells like headings apart, qualifies them or heads a column, and is no line of a title."""
    texts, below = frame.texts(row), frame.texts(row + 1)
    if not any(texts[1:]) or any(":" in text or is_figure(text) for text in texts):
        return False
    named = [text for text in below if text]
    said = [(brief.says(text), lower) for text, lower in zip(texts, below, strict=True) if text]
    return len(set(named)) < len(named) or any(
        tags & _QUALIFIES or (tags - {LABEL} and not lower) for tags, lower in said
    )


def _is_lower_tier(frame: Frame, top: int, row: int, brief: Brief) -> bool:
    """It gives units or names for the headings above it, or divides them; and it is no record."""
    cells = [(at, text) for at, text in enumerate(frame.texts(row)) if text.strip("-")]
    above = [frame.texts(upper) for upper in range(top, row)]
    if len(cells) == 1 and is_sentence(cells[0][1]):
        return False
    if cells and any(merge.top >= top for merge in frame.merged_into(row)) and not frame.across:
        return True
    divides = any(not above[-1][at] for at, _ in cells)
    if divides and not brief.is_concrete and not frame.texts(row)[0]:
        are_bare_sizes = _are_sizes([text for _, text in cells if is_figure(text)])
        if are_bare_sizes and not any(map(is_figure, above[-1])):
            return True
    if not all(_may_qualify(text, [row[at] for row in above], brief) for at, text in cells):
        return False
    said = [brief.says(text) for _, text in cells]
    worded = sum(
        bool(tags - {"verdict", "plain", MARK}) and (len(text) > 1 or "unit" in tags)
        for tags, (_, text) in zip(said, cells, strict=True)
    )
    return 2 * worded > len(cells) or (divides and all(said))


def _may_qualify(text: str, above: Sequence[str], brief: Brief) -> bool:
    """Whether this text could be a part of the heading above it, and not its first value."""
    over, tags = brief.meaning([*filter(None, above)] or [""]), brief.says(text)
    if over.role in roles.NAMES or over.sieve:
        has_a_mark = any(map(str.isdigit, text)) or (len(text) == 1 and "unit" not in tags)
        return bool(tags) and not has_a_mark
    is_of_tests = over.role in (OPEN, LABEL) or brief.variable(over.role).role == "result"
    is_an_age_or_specimen = is_of_tests and text.isdecimal() and len(text) <= 3
    return is_an_age_or_specimen or not is_figure(text)


def _beside_a_column_of_sizes(down: Frame, across: Frame, brief: Brief) -> Found | None:
    """Beside a column of sieves stand the readings of one test, or a column for each sample."""
    for row in down.head():
        texts = down.texts(row)
        if sum(map(bool, texts)) < 2 or not any(
            _heads_sieves(down, row, at, brief) for at in range(len(texts))
        ):
            continue
        found = _with_tiers(down, row, CLEARLY_A_HEADER, brief)
        tiers = {h.at: h.tiers for h in down.headings(found.top, found.rows) if h.tiers}
        meanings = {at: brief.meaning(texts) for at, texts in tiers.items()}
        sized = [at for at, one in meanings.items() if one.role == SIEVE_SIZE.name]
        if not sized or any(
            one.role in ("soil_d15_mm", "d15_d85_ratio") for one in meanings.values()
        ):
            return None
        if not _has_a_column_for_each_sample(tiers, sized, brief):
            return found
        column = max(sized, key=lambda at: meanings[at].unit in ("mm", "um"))
        return Found(across, down.first_column + column, 1, CLEARLY_A_HEADER)
    return None


def _heads_sieves(frame: Frame, row: int, at: int, brief: Brief) -> bool:
    text = frame.texts(row)[at]
    if not text or is_figure(text) or brief.meaning([text]).role != SIEVE_SIZE.name:
        return False
    below = [frame.texts(r) for r in range(row + 1, min(row + _FIRST_SIEVES, len(frame.codes)))]
    spans_a_row_of_sieves = below and not below[0][0] and not any(frame.texts(row)[at + 1 : at + 2])
    sieves = sum(bool(brief.meaning([texts[at]]).sieve) for texts in below if texts[at])
    return sieves > 1 and not spans_a_row_of_sieves


def _has_a_column_for_each_sample(
    tiers: dict[int, tuple[str, ...]], sized: list[int], brief: Brief
) -> bool:
    """A heading that says only what was measured, or one alone with a unit, names no sample."""
    meanings = {at: brief.meaning(texts) for at, texts in tiers.items()}
    readings = [one.tags for one in meanings.values() if one.role == READING.name and not one.sieve]
    if readings and sized[-1] - sized[0] >= len(sized):  # each column of sizes has its own
        return False
    if len(set(readings)) < len(readings):  # the same readings again, for another sample
        return True
    names = [
        " ".join(tiers[at])
        for at, one in meanings.items()
        if at > sized[0] and (one.role == OPEN or one.sieve)
    ]
    if readings:
        measured = (brief.vocabulary.tags_in(name) & {"passing", "retained"} for name in names)
        return sum(map(bool, measured)) > len(readings)
    return len(names) > 1 or any(not dissect(name, brief.vocabulary).units for name in names)
