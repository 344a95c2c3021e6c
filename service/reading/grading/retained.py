"""From what a sieve sheet records to the percentage passing each sieve.

What passes a sieve is the whole sample, less what stayed on that sieve and on every coarser one.
"""

from typing import NamedTuple

import numpy as np

from service.core.arrays import Floats, Ints, Mask
from service.reading.grading.sieves import PAN, TOTAL
from service.reading.layout import Readings

# Shares are rounded, and a little soil is lost in sieving, so the parts may miss the whole by this.
CLOSURE = 0.02
_NO_PAN = (
    "the total is only the sum of the sieves, so what passed them all is not known; "
    "add the mass in the pan, even if it is 0"
)
_NO_WHOLE = "masses need the sample's total dry mass, or the mass retained in the pan"


class Stack(NamedTuple):
    """All of a sheet's readings. A size is in mm, or PAN or TOTAL. A blank sieve was not used."""

    sample: Ints
    size: Floats
    value: Floats
    samples: int

    def largest(self, chosen: Mask, value: Floats | None = None) -> Floats:
        """Of each sample's chosen readings; NaN where it has none."""
        largest = np.full(self.samples, np.nan)
        np.fmax.at(largest, self.sample[chosen], (self.value if value is None else value)[chosen])
        return largest

    def from_the_top(self) -> Ints:
        """The readings as the sieves stood: sample after sample, from the coarsest to the pan."""
        used = np.flatnonzero(np.isfinite(self.size) & ~np.isnan(self.value))
        return used[np.lexsort((-self.size[used], self.sample[used]))]

    def sums(self) -> Floats:
        used = self.from_the_top()
        return np.bincount(self.sample[used], self.value[used], self.samples).astype(float)


def to_passing(stack: Stack, readings: Readings) -> tuple[Floats, list[tuple[Mask, str]]]:
    """Each reading as a percentage passing; and which samples have each fault, with its cause."""
    is_sieve = (stack.size != PAN) & (stack.size != TOTAL)
    if readings == "passing %":
        return np.where(is_sieve, stack.value, np.nan), []
    is_mass = readings.endswith(" g")
    total, pan = stack.largest(stack.size == TOTAL), stack.largest(stack.size == PAN)
    whole = np.where(total > 0, total, np.nan) if is_mass else np.full(stack.samples, 100.0)
    faults = [(~np.isnan(stack.largest(stack.value < 0)), "has a negative amount retained")]
    if readings == "passing g":
        share = stack.value / whole[stack.sample]
    else:
        coarser = _on_coarser_sieves(stack, readings.startswith("cumulative"))
        collected = stack.largest(~np.isnan(coarser), coarser)
        if is_mass:
            # A form's last line often adds up the sieves, and then says nothing of what passed.
            finest = -stack.largest(is_sieve & ~np.isnan(stack.value), -stack.size)
            on_finest = stack.largest(stack.size == finest[stack.sample])
            is_sum = np.isnan(pan) & np.isclose(collected, whole) & (on_finest > 0)
            faults.append((is_sum & (readings == "retained g"), _NO_PAN))
        else:
            short = ~np.isnan(pan) & (collected < (1 - CLOSURE) * whole)
            faults.append((short, "the shares retained, with the pan, come to less than 100%"))
            fractions = (collected > 0) & (np.nanmax(collected, initial=0) <= 1 + CLOSURE)
            faults.append((fractions, "the shares retained look like fractions; give 40 for 0.4"))
        # Fines that were washed out are in a stated total, but on no sieve and not in the pan.
        whole = np.where(np.isnan(whole) & ~np.isnan(pan), collected, whole)
        over = collected > (1 + CLOSURE) * whole
        faults.append((over, "the amounts retained come to more than the whole sample"))
        share = (1 - coarser / np.where(whole > 0, whole, np.nan)[stack.sample]).clip(min=0)
    faults.append((~(whole > 0), _NO_WHOLE))
    return np.where(is_sieve, 100 * share, np.nan).round(10), faults


def _on_coarser_sieves(stack: Stack, is_cumulative: bool) -> Floats:
    """For each reading, what stayed on its sieve and on all those above it."""
    used, coarser = stack.from_the_top(), np.full(len(stack.value), np.nan)
    coarser[used] = stack.value[used]
    if not is_cumulative and len(used):
        starts = np.flatnonzero(np.diff(stack.sample[used])) + 1
        coarser[used] = np.concatenate([part.cumsum() for part in np.split(coarser[used], starts)])
    return coarser
