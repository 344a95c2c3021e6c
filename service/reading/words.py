"""Texts compared without regard to how they were typed."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

LONGEST_HEADING = 200  # no pattern is ever run over more of a cell than this

_SPELT_OUT = str.maketrans(
    {"%": " pct ", "μ": "u", "°": " deg", "#": " no ", "ø": " dia ", "\u0131": "i"}
    | dict.fromkeys(map(chr, range(0x300, 0x370)))  # accents
)
_WORD = re.compile(r"[\u3400-\u9fff]|[^\W\d_\u3400-\u9fff]+|[0-9]+(?:[.,][0-9]+)?")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\u00ad"))


@lru_cache(maxsize=8192)
def _words(text: str) -> tuple[str, ...]:
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", text)  # FlyAsh
    text = unicodedata.normalize("NFKD", text).casefold().replace("n°", "no ")
    return tuple(word for word in _WORD.findall(text.translate(_SPELT_OUT)) if word != "per")


def words(text: str) -> tuple[str, ...]:
    """Its words and numbers, in lower case and without accents. A Chinese character is a word."""
    return _words(text[:LONGEST_HEADING])


def joined(parts: Sequence[str]) -> str:
    return "".join(parts).replace(".", "").replace(",", "")


def squash(text: str) -> str:
    """Letters and digits alone, so that `Cement (kg/m³)` and `cement_kg_m3` compare equal."""
    return joined(words(text))


def tidy(text: str) -> str:
    """With single, plain spaces, and no invisible characters."""
    return " ".join((text if text.isascii() else text.translate(_INVISIBLE)).split())


def key_of(text: str) -> str:
    """What identifies a heading. Spacing and capitals do not count, except that D85 is not d85."""
    text = unicodedata.normalize("NFKC", tidy(text[: 5 * LONGEST_HEADING])).replace(" ", "")
    return text.casefold() + "D" * (text[:1] == "D" and text[1:3] in ("85", "90", "95"))


def with_carets(text: str) -> str:
    """A raised power of ten as it is typed, so that 10³ is 10^3 and not 103."""
    raised = re.sub("(?<=10)(?=[\u207b\u00b9\u00b2\u00b3\u2070\u2074-\u2079])", "^", text)
    return unicodedata.normalize("NFKC", raised).replace("\N{MINUS SIGN}", "-")


def snake_case(text: str) -> str:
    """A heading as the name of a site's own variable."""
    text = unicodedata.normalize("NFKC", text[:LONGEST_HEADING]).lower()
    text = text.replace("%", " pct ").replace("μ", "u")
    return re.sub(r"[\W_]+", "_", text).strip("_")[:70]


def listed(names: Sequence[object], most: int = 12) -> str:
    """For a message, which must stay short whatever the file holds."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(tidy(str(name)[:LONGEST_HEADING])[:80] for name in names[:most]) + more
