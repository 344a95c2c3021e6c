"""Results that cannot be fitted as they stand: zeros, and slips such as a misplaced decimal point.

Results of one mix that agree with each other are evidence, however surprising. A mix that loses
all its results here is contested: the model makes no claim about it or about mixes like it.
"""

from typing import NamedTuple

import numpy as np

from service.concrete.catalogue import STRENGTH
from service.core.arrays import Floats
from service.core.errors import InputError
from training.strength.ageing import expected_growth, knot_weights
from training.strength.covariance import Hyperparameters, hyperprior
from training.strength.observations import Frame, Observations
from training.strength.priors import shipped
from training.strength.process import Process
from training.strength.programme import Programme
from training.strength.results import Results, means

# A slip is a factor of ten, as a rule. A result is suspect past a factor of four, if that is also
# four deviations, and two results agree within a factor of 2.5. A property that varies more than
# strength does has these logarithms multiplied by its spread.
_GROSS, _SUSPECT_Z, _AGREEMENT = np.log(4), 4, np.log(2.5)
_MEDIAN_ABSOLUTE_Z = 0.6745  # of a standard normal
_MOST_WIDENING = 2  # of the deviation, for a laboratory that is noisier than the prior expects
_MOST_ROUNDS = 25
# Results this near the worst z go in the same round, but no more than one in this many rows: in a
# small programme, they are likelier to be the slip's neighbours.
_AS_BAD, _ROWS_A_SUSPECT = 0.8, 100
_MOST_SLIPS, _MOST_SLIPS_SHARE = 2, 0.1  # more than both of these are no typing errors
_CELLS_AT_ONCE = 1000  # the cost goes as their cube
_REMARKS = 10


class Screened(NamedTuple):
    results: Results  # those to fit
    contested: Results  # those of the mixes that have none left
    remarks: list[str]


def screen(results: Results, programme: Programme) -> Screened:
    _refuse_zeros_beside_results(results, programme)
    if results.measured.scale == "linear" or not len(results):  # a stiff mix has no slump
        nothing = results.take(np.zeros(len(results), dtype=bool))
        return Screened(
            results, nothing, _name_zeros(results, programme, "That is taken as measured.")
        )
    remarks = _name_zeros(results, programme, "Such a mix is taken never to have set.")
    kept = results.value > 0
    slips = _find_slips(results.take(kept)) if kept.any() else {}
    rows = np.flatnonzero(kept)[list(slips)]
    if len(slips) > max(_MOST_SLIPS, _MOST_SLIPS_SHARE * len(results)):
        remarks.append(
            f"The {results.measured.name} of {programme.data.named(results.source[rows])} is far "
            "from the other results. These are too many to be typing errors, so they were kept. "
            "Check their unit."
        )
    elif slips:
        kept[rows] = False
        remarks += [
            f"Set aside {programme.data.places[results.source[row]]}: {results.value[row]:g} "
            f"{results.measured.unit}, where the other results point to about {expected:.3g}. "
            "Check it for a typing error."
            for row, expected in list(zip(rows, slips.values(), strict=True))[:_REMARKS]
        ]
        if len(rows) > _REMARKS:
            remarks.append(
                f"Also set aside: {programme.data.named(results.source[rows[_REMARKS:]])}."
            )
    return Screened(
        results.take(kept), results.take(~np.isin(results.mix, results.mix[kept])), remarks
    )


def _refuse_zeros_beside_results(results: Results, programme: Programme) -> None:
    """A mix that set once has strength, and a batch that flowed once has a slump."""
    measured, zero = results.measured, results.value == 0
    if measured.ages:
        group, clear = results.mix, results.value > 0
    else:  # batches of one mix may well differ, and two tests of a stiff batch by their scatter
        group, clear = results.batch, results.value > _SUSPECT_Z * measured.test_sd
    if (unexplained := zero & np.isin(group, group[clear])).any():
        rows = programme.data.named(results.source[unexplained])
        raise InputError(
            f"{measured.name} is zero in {rows}, although it is well above zero for the same mix "
            "in other rows. If a zero stands for not tested yet, leave the cell blank"
        )


def _name_zeros(results: Results, programme: Programme, decision: str) -> list[str]:
    rows = programme.data.named(results.source[results.value == 0])
    remark = (
        f"{results.measured.name} is zero in {rows}. {decision} If the zeros stand for not tested "
        "yet, leave those cells blank."
    )
    return [remark] if rows else []


def _find_slips(results: Results) -> dict[int, float]:
    """Each slip's row, and the value that the other results point to.

    The worst go first, since one slip makes its neighbours look wrong too.
    """
    found: dict[int, float] = {}
    parts = -(-len(results.cells) // _CELLS_AT_ONCE)
    for part in range(parts):
        kept = np.flatnonzero(results.batch % parts == part)
        for _ in range(_MOST_ROUNDS if len(kept) else 0):
            rest = results.take(kept)
            worst, error = _worst_suspects(rest)
            if not len(worst) or 2 * len(worst) > len(rest):  # none, or no majority to side with
                break
            found |= {int(kept[at]): float(rest.value[at] / np.exp(error[at])) for at in worst}
            kept = np.delete(kept, worst)
    return dict(sorted(found.items()))


def _worst_suspects(results: Results) -> tuple[list[int], Floats]:
    """At most one row of each batch, and every row's error."""
    error, sd = _leave_one_out(results)
    z, spread = np.abs(error) / sd, max(results.measured.spread, 1)
    widening = np.clip(np.median(z) / _MEDIAN_ABSOLUTE_Z, 1, _MOST_WIDENING)
    suspects = np.flatnonzero((np.abs(error) > _GROSS * spread) & (z > _SUSPECT_Z * widening))
    level = results.scaled.copy()
    if results.measured is STRENGTH:
        level -= knot_weights(results.age_days) @ expected_growth(has_clay=False)

    def is_borne_out(row: int) -> bool:
        """Whether at least half of its mix's other results agree with it."""
        others = level[(results.mix == results.mix[row]) & (np.arange(len(level)) != row)]
        return bool(
            len(others) and np.mean(np.abs(others - level[row]) < _AGREEMENT * spread) >= 0.5
        )

    ranked = sorted(
        (row for row in suspects.tolist() if not is_borne_out(row)), key=lambda r: -z[r]
    )
    worst_of_batch: dict[int, int] = {}
    for row in ranked:
        worst_of_batch.setdefault(int(results.batch[row]), row)
    as_bad = [row for row in worst_of_batch.values() if z[row] > _AS_BAD * z[ranked[0]]]
    return as_bad[: 1 + len(results) // _ROWS_A_SUSPECT], error


def _leave_one_out(results: Results) -> tuple[Floats, Floats]:
    """Each log result's error when predicted from all the others, and that error's deviation.

    Nothing is tuned here: a fitted scatter would grow to hide the slip.
    """
    frame = Frame.of(results, shipped(), power=0)
    observed = Observations(results, frame)
    # Weak specimens are not allowed more scatter here, or a low slip would excuse itself.
    expected = Hyperparameters.of(hyperprior(frame)[0], frame)._replace(unevenness=0)
    cell_error, cell_variance = Process(observed, expected).leave_one_out()
    cell, fitted = results.cell, frame.transform(results.scaled)
    count, from_cell_mean = observed.count[cell], fitted - means(fitted, cell)[cell]
    # The other cells and the row's own replicates each give an estimate, weighed by precision.
    by_cells = 1 / (cell_variance[cell] - expected.scatter**2 / count)
    by_replicates = (count - 1) / expected.scatter**2
    from_replicates = from_cell_mean * count / np.maximum(count - 1, 1)
    weighed = by_cells * (cell_error[cell] + from_cell_mean) + by_replicates * from_replicates
    precision, spread = by_cells + by_replicates, results.measured.spread
    return spread * weighed / precision, spread * np.sqrt(1 / precision + expected.scatter**2)
