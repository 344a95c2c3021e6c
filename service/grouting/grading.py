"""Grading curves: interpolated on log size, and never extrapolated."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from service.core.arrays import Floats, Ints, Mask
from service.core.rows import Points

# Sieving and sedimentation overlap, and laboratories report the small step where they meet.
TOLERATED_DIP_PCT = 3.0
# In a silt or clay the step is often larger. One that stays above 15% passing moves no size that a
# verdict rests on, so more is tolerated there, up to the second finest of the usual sieves.
_SILT_DIP_PCT, _SILT_ABOVE_PCT, _SILT_UP_TO_MM = 10.0, 15.0, 0.15
# The usual sieves are at most 6 times apart (No. 40 and No. 200), while a summary that gives only
# 2 mm and the fines is about 30. Across so wide a gap in the sand, the curve may take any path.
_WIDEST_GAP, _FINEST_SAND_MM = 15.0, 0.075
# The largest aperture among the standard test sieves (ISO 565, ASTM E11).
LARGEST_SIEVE_MM = 125.0
# Sedimentation ends at about 1 micrometre, so a size as small as this can only be in mm.
SURELY_MM = 0.6
_FINEST_SIEVE_UM = 20.0  # of the same series
TOO_FEW_SIEVES = "give at least two sieves, each with its size and the percentage that passes it"


class Interpolated(NamedTuple):
    """`value` is NaN where the curve stops short. The truth lies from `low` to `high`.

    They are apart beyond the end of a curve, and in a wide gap between its readings.
    """

    value: Floats
    low: Floats
    high: Floats


class Curves:
    """The curves of `count` rows. A row with no points reads as NaN.

    All the points are held in one array, row after row, and each row's from fine to coarse.
    """

    def __init__(self, points: Points, count: int) -> None:
        self._order = np.lexsort((points.y, points.x, points.row))
        self._row, self._size = points.row[self._order], points.x[self._order]
        self._stated = points.y[self._order]
        self._count = np.bincount(self._row, minlength=count)
        self._first = self._count.cumsum() - self._count
        self.given = self._count > 0
        # What passes a sieve passes every coarser one, so a tolerated dip is levelled.
        self._passing = _running_maximum(self._row, self._stated)
        is_silt = (self._size <= _SILT_UP_TO_MM) & (self._stated > _SILT_ABOVE_PCT)
        # The most that may pass any finer size, if this reading is right.
        self._ceiling = self._stated + np.where(is_silt, _SILT_DIP_PCT, TOLERATED_DIP_PCT)

    def faults(self) -> Iterator[tuple[Mask, str, str]]:
        """Which rows have each fault, what to change, and the fault's name."""
        yield self._count == 1, TOO_FEW_SIEVES, "too_short"
        yield (
            self._any(self._size > LARGEST_SIEVE_MM) & ~self._any(self._size <= SURELY_MM),
            "size_mm looks like micrometres; give mm, such as 0.075 for 75. If the soil really "
            f"is cobbles, add its reading at {SURELY_MM:g} mm",
            "wrong_unit",
        )
        has_stray = self._any(self._strays())
        yield (
            has_stray,
            "a reading is out of line, so that passing_pct falls as size_mm grows; correct it",
            "out_of_order",
        )
        yield (
            self._any(self._too_low()) & ~has_stray,
            "passing_pct falls as size_mm grows; give the share passing, not the share retained",
            "out_of_order",
        )
        yield (
            self._any(self._contradicts_previous()),
            "gives one size twice with different passing_pct; keep one",
            "contradiction",
        )
        yield (
            self._any(self._stated > 0) & ~self._any(self._stated > 1),
            "passing_pct looks like fractions; give percentages, such as 40 for 0.4",
            "wrong_unit",
        )
        yield (
            (self._count > 1) & ~self._any(self._stated > 0),
            "has nothing passing any sieve; leave out a test that was not made",
            "contradiction",
        )

    def suspects(self) -> Ints:
        """The points to check first, by their places as given: strays, and sizes in dispute."""
        second = self._contradicts_previous()
        first = np.roll(second, -1)
        return np.sort(self._order[self._strays() | first | second])

    def in_micrometres(self) -> Mask:
        """By their places as given, the points that are out of line unless read as micrometres."""
        found = self._too_low() & (self._size >= _FINEST_SIEVE_UM)
        if found.any():
            size = np.where(found, self._size / 1000, self._size)
            mended = Curves(Points(self._row, size, self._stated), len(self._count))
            found &= ~mended._any(mended._too_low() | mended._contradicts_previous())[self._row]
            found[self._order] = found.copy()
        return found

    def size_at(self, percent: float) -> Interpolated:
        """The smallest size that `percent` passes, in mm."""
        log_size = self._interpolate(self._passing, np.log(self._size), percent)
        # Rounding undoes the logarithm's error at a sieve that lies exactly on `percent`.
        return Interpolated(*np.exp(log_size).round(12))

    def passing_at(self, size_mm: float) -> Interpolated:
        """The percentage finer than a size. It is known beyond a curve that ends at 0 or 100."""
        found = self._interpolate(np.log(self._size), self._passing, float(np.log(size_mm)))
        low, high = found.low.clip(0, 100), found.high.clip(0, 100)
        return Interpolated(np.where(low == high, low, found.value), low, high)

    def _interpolate(self, x: Floats, y: Floats, at: float) -> Interpolated:
        """Each row's y where its x first reaches `at`. Neither x nor y falls along a curve."""
        points_before = self._tally(x < at)
        # The points on either side of `at`. One that a row lacks is clipped, and then not used.
        right = (self._first + points_before).clip(max=len(x) - 1)
        left = (self._first + points_before - 1).clip(min=0)
        ends_before = points_before == self._count
        starts_after = (points_before == 0) & (x[right] > at)
        between = (points_before > 0) & ~ends_before

        way_back = np.zeros(len(right))  # the share of the way from the right point to the left
        np.divide(x[right] - at, x[right] - x[left], out=way_back, where=between)
        value = y[right] - way_back * (y[right] - y[left])
        value[ends_before | starts_after] = np.nan

        # Beyond an end of the curve, the nearest point still bounds y on one side.
        low = np.where(ends_before, y[left], np.where(starts_after, -np.inf, value))
        high = np.where(ends_before, np.inf, np.where(starts_after, y[right], value))
        finer, coarser = self._size[left], self._size[right]
        in_gap = between & (x[right] > at) & (coarser > _FINEST_SAND_MM)
        in_gap &= coarser / _WIDEST_GAP > finer
        low[in_gap], high[in_gap] = y[left][in_gap], y[right][in_gap]
        low[~self.given] = high[~self.given] = np.nan
        return Interpolated(value, low, high)

    def _too_low(self) -> Mask:
        """The points at which less passes than at some finer size."""
        return self._passing > self._ceiling

    def _too_high(self) -> Mask:
        """The points at which more passes than at some coarser size."""
        least_coarser = -_running_maximum(-self._row[::-1], -self._ceiling[::-1])[::-1]
        return self._stated > least_coarser

    def _strays(self) -> Mask:
        """The points without which their curve would be in order.

        Each pair that is out of order has one point too low and one too high. So a curve's only
        low point, or its only high point, is in every such pair.
        """
        too_low = self._too_low()
        if not too_low.any():
            return too_low
        strays = np.zeros_like(too_low)
        for wrong in (too_low, self._too_high()):
            alone = (self._tally(wrong) == 1) & (self._count > 2)
            strays |= wrong & alone[self._row]
        # Where several are out of line in a curve that mostly rises, the finest low one is named.
        steps = np.sign(np.diff(self._stated, prepend=0)) * (np.diff(self._row, prepend=-1) == 0)
        rises = self._tally(steps > 0) > self._tally(steps < 0)
        low = np.flatnonzero(too_low & (rises & ~self._any(strays))[self._row])
        strays[low[np.diff(self._row[low], prepend=-1) > 0]] = True
        return strays

    def _contradicts_previous(self) -> Mask:
        """The points that repeat a size with another share passing."""
        wrong = np.zeros(len(self._row), dtype=bool)
        repeated = (np.diff(self._size) == 0) & (np.diff(self._row) == 0)
        wrong[1:] = repeated & (self._stated[1:] > self._ceiling[:-1])
        return wrong

    def _tally(self, points: Mask) -> Ints:
        """How many of these points each row has."""
        return np.bincount(self._row[points], minlength=len(self._count))

    def _any(self, points: Mask) -> Mask:
        return self._tally(points) > 0


def _running_maximum(row: Ints, values: Floats) -> Floats:
    """The largest value so far, starting afresh whenever `row` rises.

    NumPy orders complex numbers by their real part first, so they serve as (row, value) pairs.
    """
    return np.maximum.accumulate(row + 1j * values).imag
