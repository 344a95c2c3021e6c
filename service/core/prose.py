"""Numbers and lists as the sentences of a design or a review give them."""

from collections.abc import Sequence

import numpy as np

_USUAL_DIGITS, _MOST_DIGITS = 3, 12  # no test has more than the first; the last hides float noise


def figure(value: float, limit: float = np.nan) -> str:
    """Three significant digits, or as many as tell the value from the limit that it is beyond."""
    for digits in range(_USUAL_DIGITS, _MOST_DIGITS):
        rounded = float(f"{value:.{digits}g}")
        if np.sign(rounded - limit) == np.sign(value - limit) or np.isnan(limit):
            break
    return f"{rounded:.{_MOST_DIGITS}g}"


def counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count} {singular if count == 1 else plural or singular + 's'}"


def joined(items: Sequence[str]) -> str:
    """One or more items, as in "cement, sand and gravel"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
