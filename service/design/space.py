"""The mixes that a site's model is searched over: those like the tested ones, within the limits."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from service.concrete import mix
from service.concrete.catalogue import AGE
from service.core.arrays import Floats, Ints, Mask
from service.design.batching import filled, rounded, steps_per_kg, those_that_fill
from service.design.brief import Brief

_YIELD = 0.015  # m3: weighing alone moves a mix's volume by this much
_DISTINCT_SHARE, _DISTINCT_STEPS = 0.15, 5  # of an ingredient's range, and of its weighing steps
# A range that is known at one end only reaches this factor from that end: enough for the effect
# of an ingredient to show above the scatter of tests.
_ONE_ENDED = 1.3
_ROOM_TO_VARY = 0.05  # of the ranges: with less to spare, every mix would be at the same corner


def range_within(brief: Brief, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """A usual range for each ingredient, moved into the user's limits and kept wide enough to vary.

    An ingredient that has no usual range, and that the user gives a maximum for, spans its limits.
    """
    least, most = brief.least, brief.most
    high = np.where((high == 0) & ~np.isnan(brief.given_max), most, high)
    return (
        np.minimum(low, most / _ONE_ENDED).clip(least, most),
        np.maximum(high, least * _ONE_ENDED).clip(least, most),
    )


@dataclass(frozen=True)
class MixSpace:
    """Every mix in it has the ingredients of some tested mix, unless the limits rule that out."""

    brief: Brief
    tested: Floats
    low: Floats
    high: Floats

    @classmethod
    def inside(cls, brief: Brief, tested: Floats) -> Self:
        """The amounts that were tested, as far as the limits allow."""
        low, high = (_card_edge(brief, edge) for edge in ("low", "high"))
        return cls(brief, tested, *np.clip([low, high], brief.least, brief.most))

    @classmethod
    def for_trials(cls, brief: Brief, tested: Floats) -> Self:
        """A step beyond the tested paste. Trials that are asked for may add an ingredient.

        Aggregates keep to their tested amounts: nothing that is modelled would warn of a mix that
        segregates for want of sand.
        """
        is_aggregate = brief.in_group("aggregate")
        low, high = (
            np.where(is_aggregate, _card_edge(brief, edge), _card_edge(brief, f"near_{edge}"))
            for edge in ("low", "high")
        )
        is_used = tested.any(axis=0)
        low, high = range_within(brief, low * is_used, high * is_used)
        is_wanted = is_used | (brief.least > 0) | bool(brief.request.trials)
        return cls(brief, tested, low, high * is_wanted)

    @cached_property
    def volume_m3(self) -> float:
        """One cubic metre, unless the site states all its mixes per some nominal volume."""
        volumes = self.tested @ self.brief.m3_per_kg
        if volumes.min() - _YIELD <= 1 <= volumes.max() + _YIELD:
            return 1.0
        least, most = mix.VOLUME_LIMITS
        return float(np.clip(np.median(volumes), least + _YIELD, most - _YIELD))

    @cached_property
    def span(self) -> Floats:
        """The unit in which each ingredient's differences are measured: its range."""
        widest = np.maximum(self.high - self.low, np.ptp(self.tested, axis=0))
        return np.maximum(widest, _DISTINCT_STEPS / self._steps)

    @cached_property
    def _steps(self) -> Floats:
        return steps_per_kg(self.brief, self.high)

    @cached_property
    def _least_dose(self) -> Floats:
        """A mix has none of an ingredient, or as much as some tested mix had: never a trace."""
        doses = np.where(self.tested > 0, self.tested, np.inf).min(axis=0)
        is_optional = (self.tested == 0).any(axis=0) & np.isfinite(doses)
        return np.where(is_optional, doses, 0).clip(self.low, self.high)

    @cached_property
    def _needs_untested_bulk(self) -> bool:
        """Whether the limits, such as no gravel, leave a gap that the ranges cannot close."""
        m3_per_kg = self.brief.m3_per_kg
        slack = _ROOM_TO_VARY * (self.high - self.low) @ m3_per_kg
        return not self.low @ m3_per_kg + slack <= self.volume_m3 <= self.high @ m3_per_kg - slack

    def repair(self, mixes: Floats, has: Mask) -> Floats:
        """The nearest mixes that can be batched from the ingredients that each `has`."""
        brief, has = self.brief, has | (self.low > 0)
        low, high = self._least_dose * has, self.high * has
        if self._needs_untested_bulk:  # the paste stays as it is, and the bulk leaves its range
            paste = rounded(mixes.clip(low, high), low, high, self._steps)
            is_bulk = brief.is_bulk & has
            low, high = np.where(is_bulk, brief.least, paste), np.where(is_bulk, brief.most, paste)
        mixes = rounded(filled(brief, mixes, low, high, self.volume_m3), low, high, self._steps)
        return those_that_fill(brief, mixes, self.volume_m3)

    def first_generation(self, rng: "np.random.Generator", count: int) -> Floats:
        """The tested mixes, blends of three of them, and draws from the whole of each range."""
        starts, half = self._starts(), count // 2
        trios = starts[rng.integers(len(starts), size=(half, 3))]
        blends = (rng.dirichlet(np.ones(3), half)[:, :, None] * trios).sum(axis=1)
        draws = rng.uniform(self.low, self.high, blends.shape)
        is_new = ~self.tested.any(axis=0)
        blends[:, is_new] = draws[:, is_new]
        has = (np.vstack([starts, trios[:, 0], trios[:, 1]]) > 0) | is_new
        return self.repair(np.vstack([starts, blends, draws]), has)

    def _starts(self) -> Floats:
        """The tested mixes whose ingredients suit the limits best."""
        clashes = np.where(self.tested > 0, self.high == 0, self.low > 0).sum(axis=1)
        return self.tested[clashes == clashes.min()]

    def distance(self, mixes: Floats) -> Floats:
        """From each mix to the nearest tested one."""
        return np.sqrt(squared_distances(mixes / self.span, self.tested / self.span).min(axis=1))

    def distinct(self, mixes: Floats, count: int) -> Ints:
        """The first mixes that differ from each other: in their paste, where that is possible."""
        apart = np.maximum(_DISTINCT_SHARE * (self.high - self.low), _DISTINCT_STEPS / self._steps)
        varies = self.high > self.low
        chosen: list[int] = []
        for compared in (varies & ~self.brief.in_group("aggregate"), varies):
            amounts = (mixes[:, compared] / apart[compared]).T.copy()
            differs = np.ones(len(mixes), dtype=bool)
            for at in range(count):
                if at == len(chosen):
                    if not differs.any():
                        break
                    chosen.append(int(differs.argmax()))
                differs &= (np.abs(amounts - amounts[:, chosen[at], None]) >= 1).any(axis=0)
        return np.sort(np.array(chosen, dtype=np.intp))


def squared_distances(first: Floats, second: Floats) -> Floats:
    squares = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1)
    return (squares - 2 * first @ second.T).clip(min=0)


def tested_mixes(brief: Brief) -> Floats:
    """Mixes that the model has evidence for, with none of an ingredient that it never saw."""
    model, card = brief.model, brief.model.card
    if "tested_mixes" in card.parameters:
        names = [variable.name for variable in card.inputs]
        listed = card.parameters["tested_mixes"]
        return np.array([brief.line(dict(zip(names, line, strict=True))) for line in listed])
    # Other cards have only their known answers, some of which lie far away to check the graph.
    mixes = np.array([brief.line(case.inputs) for case in card.known_answers])
    age = next(span.low for span in card.domain if span.name == AGE.name)
    rows = mix.rows_of(dict(zip(brief.names, mixes.T, strict=True)) | {AGE.name: age})
    inside = model.predict(rows).columns["domain"] == "inside"
    return mixes[inside] if inside.any() else mixes


def _card_edge(brief: Brief, edge: str) -> Floats:
    return brief.line({span.name: getattr(span, edge) for span in brief.model.card.domain})
