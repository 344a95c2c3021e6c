"""A rule base's score: at a point, or at its least and greatest across ranges of its inputs."""

from collections.abc import Sequence

import numpy as np

from service.core.arrays import Floats, Ints
from service.core.domain import Range
from service.grouting.anfis import Engine, RuleBase
from service.grouting.membership import FuzzySet
from service.grouting.monotonicity import COARSER, LIMITS, never_worsens

_DECIMALS = 7  # so that no score shows digits that are only arithmetic
_EVEN_NODES = 13  # across the domain: several between one set and the next
_CASES_AT_ONCE = 2000  # bounds the memory that their nodes take


def as_score(output: Floats) -> Floats:
    return np.minimum(np.maximum(output, 0.0), 1.0).round(_DECIMALS)


class Scorer:
    def __init__(self, base: RuleBase, ranges: Sequence[Range]) -> None:
        self.engine = Engine(base)
        # The inputs on which a coarser soil is proved never to score worse.
        self.ordered = [line for line in COARSER if never_worsens(base, line)]
        self._nodes = [
            np.array([-np.inf, np.inf]) if line in self.ordered else _nodes(sets, span)
            for line, (sets, span) in enumerate(zip(base.sets, ranges, strict=True))
        ]

    def across(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """Each case's least and greatest score. NaN if no rule fires somewhere in its ranges.

        On an ordered input these lie at the ends of the range. On any other they are sought at
        the ends and at every node between them, in every combination with the other inputs.
        """
        low, high = (end.clip(LIMITS[:, :1], LIMITS[:, 1:]) for end in (low, high))
        least, greatest = np.empty((2, low.shape[1]))
        for start in range(0, low.shape[1], _CASES_AT_ONCE):
            part = slice(start, start + _CASES_AT_ONCE)
            x, first_of_case = self._points(low[:, part], high[:, part])
            score = as_score(self.engine.output(x))
            least[part] = np.minimum.reduceat(score, first_of_case)
            greatest[part] = np.maximum.reduceat(score, first_of_case)
        return least, greatest

    def _points(self, low: Floats, high: Floats) -> tuple[Floats, Ints]:
        """The points to score, case by case, and where each case's own begin."""
        x, case = low, np.arange(low.shape[1])
        for line in np.flatnonzero((low < high).any(axis=1)):
            values = self._nodes[line].clip(low[line, case, None], high[line, case, None])
            # Nodes beyond the range are now repeats of its ends, and are needed only once.
            point, node = np.nonzero(np.diff(values, axis=1, prepend=-np.inf))
            x, case = x[:, point], case[point]
            x[line] = values[point, node]
        return x, np.flatnonzero(np.diff(case, prepend=-1))


def _nodes(sets: Sequence[FuzzySet], span: Range) -> Floats:
    """Even steps, and the ends of each set's top, where the score may turn sharply."""
    even = np.linspace(span.near_low, span.near_high, _EVEN_NODES)
    return np.unique([-np.inf, *even, *(end for one in sets for end in one.core), np.inf])
