"""From what a sieve sheet records to the percentage passing each sieve.

What passes a sieve is the whole sample, less what stayed on that sieve and on every coarser one.
"""

from typing import NamedTuple

import numpy as np

from service.core.arrays import Floats, Ints, Mask
from service.core.errors import InputError
from service.reading.grading.sieves import PAN, TOTAL, Measure

# Shares are rounded, and a little soil is lost in sieving, so the parts may miss the whole by this.
_CLOSURE = 0.02
_NO_PAN = (
    "the total is only the sum of the sieves, so what passed them all is not known; "
    "add the mass in the pan, even if it is 0"
)


class Passing(NamedTuple):
    percent: Floats  # for each reading; NaN for a pan or a total
    faults: list[tuple[Mask, str]]  # which samples have each fault, and what to say


def to_passing(sample: Ints, size: Floats, value: Floats, count: int, measure: Measure) -> Passing:
    """`size` is in mm, or PAN or TOTAL. A blank `value` is a sieve that was not used."""
    is_sieve = (size != PAN) & (size != TOTAL)
    if not measure.retained and not measure.mass:
        if measure.retained is None:
            _refuse_if_retained(_Stack(sample, size, value, count))
        return Passing(np.where(is_sieve, value, np.nan), [])

    if measure.retained is None:
        raise InputError('say what the masses are, as in "Mass retained (g)"')
    stack = _Stack(sample, size, value, count)
    pan, stated = (_largest(sample, value, size == which, count) for which in (PAN, TOTAL))
    whole = _whole(measure, stated, pan)
    faults = [(stack.any(stack.value < 0), "has a negative amount retained")]
    if not measure.retained:
        share = value / whole[sample]
    else:
        cumulative = measure.cumulative
        if cumulative is None:
            cumulative = _is_cumulative(stack, whole, pan, measure)
        coarser = np.full(len(value), np.nan)
        coarser[stack.readings] = stack.value if cumulative else stack.running_sum()
        collected = _largest(sample, coarser, ~np.isnan(coarser), count)
        if measure.mass is False:
            _refuse_fractions(collected)
            short = ~np.isnan(pan) & (collected < (1 - _CLOSURE) * whole)
            faults.append((short, "the shares retained, with the pan, come to less than 100%"))
        elif measure.mass:
            # A form's last line often adds up the sieves, and then says nothing of what passed.
            is_sum = np.isnan(pan) & np.isclose(collected, whole) & (stack.finest() > 0)
            faults.append((is_sum & (not cumulative), _NO_PAN))
        # Fines that were washed out are in a stated total, but on no sieve and not in the pan.
        whole = np.where(np.isnan(whole) & ~np.isnan(pan), collected, whole)
        over = collected > (1 + _CLOSURE) * whole
        faults.append((over, "the amounts retained come to more than the whole sample"))
        share = (1 - coarser / np.where(whole > 0, whole, np.nan)[sample]).clip(min=0)
    faults.append(
        (~(whole > 0), "masses need the sample's total dry mass, or the mass retained in the pan")
    )
    return Passing(np.where(is_sieve, 100 * share, np.nan).round(10), faults)


class _Stack:
    """The readings as the sieves stood: sample after sample, from the coarsest down to the pan."""

    def __init__(self, sample: Ints, size: Floats, value: Floats, count: int) -> None:
        used = np.flatnonzero(np.isfinite(size) & ~np.isnan(value))
        self.readings = used[np.lexsort((-size[used], sample[used]))]
        self.sample, self.value = sample[self.readings], value[self.readings]
        self._count = count

    def running_sum(self) -> Floats:
        starts = np.flatnonzero(np.diff(self.sample)) + 1
        return np.concatenate([part.cumsum() for part in np.split(self.value, starts)])

    def sum(self) -> Floats:
        return np.bincount(self.sample, self.value, self._count).astype(float)

    def finest(self) -> Floats:
        """Each sample's last reading."""
        is_last = np.diff(self.sample, append=-1) != 0
        return _largest(self.sample, self.value, is_last, self._count)

    def falls(self) -> Mask:
        """The samples in which some sieve has less than the one above it."""
        falls = np.zeros(len(self.value), dtype=bool)
        falls[1:] = (np.diff(self.value) < 0) & (np.diff(self.sample) == 0)
        return self.any(falls)

    def any(self, readings: Mask) -> Mask:
        return np.bincount(self.sample[readings], minlength=self._count) > 0


def _largest(sample: Ints, value: Floats, chosen: Mask, count: int) -> Floats:
    """Of each sample's chosen readings; NaN where it has none."""
    largest = np.full(count, np.nan)
    np.fmax.at(largest, sample[chosen], value[chosen])
    return largest


def _whole(measure: Measure, stated: Floats, pan: Floats) -> Floats:
    """Each sample's whole, in the unit of its readings; NaN where the sheet does not give it."""
    if measure.mass is False:
        return np.full(len(stated), 100.0)
    # With a pan and no total, masses and percentages give the same curve.
    if measure.mass is None and (np.isnan(pan).all() or not np.isnan(stated).all()):
        raise InputError(
            'the amounts retained have no unit; state it, as in "Retained (%)" or "Retained (g)"'
        )
    return np.where(stated > 0, stated, np.nan)


def _is_cumulative(stack: _Stack, whole: Floats, pan: Floats, measure: Measure) -> bool:
    """Where the heading does not say, the figures must: most that tell must tell the same.

    Amounts on each sieve cannot add up to more than the whole. Cumulative ones cannot fall, and
    reach the whole at the pan.
    """
    cannot_be_each = stack.sum() > (1 + _CLOSURE) * whole
    cannot_be_cumulative = stack.falls() | (pan < (1 - _CLOSURE) * whole)
    for_cumulative = np.sum(cannot_be_each & ~cannot_be_cumulative)
    for_each = np.sum(cannot_be_cumulative & ~cannot_be_each)
    if for_cumulative == for_each:
        unit = "g" if measure.mass else "%"
        raise InputError(
            "the figures do not show whether the amounts retained are cumulative; check them, and "
            f'head them "Cumulative retained ({unit})" or "Retained on each sieve ({unit})"'
        )
    return bool(for_cumulative > for_each)


def _refuse_if_retained(stack: _Stack) -> None:
    """Unlabelled readings are the share passing, unless most samples' add up to 100.

    A curve that reaches 100 at one sieve, with nothing passing the others, is no such sum.
    """
    adds_up = (np.abs(stack.sum() - 100) <= 100 * _CLOSURE) & ~stack.any(stack.value == 100)
    if 2 * adds_up.sum() > (stack.sum() > 0).sum():
        raise InputError(
            "the readings add up to 100, so they may be shares retained; "
            'head them "Passing (%)" or "Retained on each sieve (%)"'
        )


def _refuse_fractions(collected: Floats) -> None:
    if (collected > 0).any() and not (collected > 1 + _CLOSURE).any():
        raise InputError("the shares retained look like fractions; give 40 for 0.4")
