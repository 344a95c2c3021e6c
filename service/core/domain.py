"""The applicability domain: whether a row lies where a model has data to go on."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import repeat
from typing import Literal, get_args

import numpy as np
from pydantic import BaseModel, ConfigDict

from service.core.answers import Answers, Note
from service.core.arrays import Floats, Ints, Mask, labels, significant

Domain = Literal["inside", "near", "outside"]
INSIDE, NEAR, OUTSIDE = range(3)
DOMAINS = labels(*get_args(Domain))


class Range(BaseModel):
    """The data cover `low` to `high`; beyond `near_low` or `near_high` a row is outside."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: str
    near_low: float
    low: float
    high: float
    near_high: float


class Ranges:
    """The per-input part of a domain check, for one model or for several at once."""

    def __init__(self, names: Sequence[str], domains: Sequence[Sequence[Range]]) -> None:
        """`names` are those of the values' lines. One that a domain leaves out has no limit."""
        self._noted = {names.index(span.name): span for span in domains[0]}
        self._note = lru_cache(4096)(self._word)  # wording costs more than checking
        # By domain, then by line, to stand beside the values.
        edges = np.full((4, len(domains), len(names), 1), np.inf)
        edges[:2] = -np.inf
        for number, ranges in enumerate(domains):
            for r in ranges:
                edges[:, number, names.index(r.name), 0] = r.near_low, r.low, r.high, r.near_high
        self._near_low, self._low, self._high, self._near_high = edges

    def place(self, values: Floats, answers: Answers) -> Ints:
        """Each row's level, with a line for each domain. Notes what strays from the first one."""
        stray = (values < self._low) | (values > self._high)
        if not np.count_nonzero(stray):
            return np.zeros((len(stray), values.shape[1]), dtype=np.intp)
        far = (values < self._near_low) | (values > self._near_high)
        # Whatever is far also strays, so the two add up to `OUTSIDE`.
        level = np.add(stray.any(axis=1), far.any(axis=1), dtype=np.intp)
        if np.count_nonzero(level[0]):
            self._note_strays(values, stray[0], far[0], answers)
        return level

    def _note_strays(self, values: Floats, stray: Mask, far: Mask, answers: Answers) -> None:
        for line in np.flatnonzero(stray.any(axis=1)).tolist():
            rows, span = np.flatnonzero(stray[line]), self._noted[line]
            value = values[line, rows]
            gaps = np.where(value < span.low, -1, 1) * significant(
                np.maximum(span.low - value, value - span.high), 3
            )
            notes = map(self._note, repeat(line), gaps.tolist(), far[line, rows].tolist())
            for row, note in zip(rows.tolist(), notes, strict=True):
                answers.attach(row, note)

    def _word(self, line: int, gap: float, is_far: bool) -> Note:
        span = self._noted[line]
        return {
            "code": "outside_range" if is_far else "near_range",
            "message": f"{span.name} is {'below' if gap < 0 else 'above'} the range that the model "
            f"knows ({_brief(span.low)} to {_brief(span.high)}), by {_brief(abs(gap))}.",
        }


def _brief(value: float) -> str:
    """Rounded, with no exponent for a large value."""
    return f"{value:.0f}" if value >= 1000 else f"{value:.4g}"
