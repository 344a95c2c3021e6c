"""Which few samples of an investigation to try first, so as to settle most of the undecided ones.

A trial that succeeds speaks for every sample that is at least as coarse, in both D15 and D10, and
is grouted at least as hard. One that fails speaks for those that are at most as coarse. The
D15/d85 at which grout stops going in is not known, so it is taken to be as likely in any gap
between the undecided samples as in any other. Samples are then chosen one at a time, each being
the one that is expected to speak for most of those still open: a greedy maximum cover.
"""

from collections.abc import Callable

import numpy as np

from service.core.answers import Answers
from service.core.arrays import Floats, Ints, Mask
from service.core.rows import Rows
from service.grouting import bounds

_TRIALS = 3  # the first round of a programme; train on them, and ask again
_CANDIDATES = 40  # evenly spread in D15/d85; more would barely change the choice
_MOST_COUNTED = 500  # in a larger file an even sample of the undecided rows stands for them all


def suggest(rows: Rows, undecided: Mask) -> dict[str, Floats]:
    """Each chosen row's place in the order, and how many undecided rows it should settle."""
    priority, settles = np.full((2, len(rows)), np.nan)
    total = int(undecided.sum())
    if total > 1:  # with one undecided row there is nothing to choose
        counted = np.flatnonzero(undecided)[_evenly(total, _MOST_COUNTED)]
        for place, (sample, expected) in enumerate(_greedy_cover(_ease(rows.take(counted))), 1):
            priority[counted[sample]] = place
            settles[counted[sample]] = round(expected * total / len(counted), 1)
    return {"trial_priority": priority, "trial_settles": settles}


def chosen(answers: Answers) -> list[int]:
    """The rows to try first, in their order."""
    priority = answers.columns.get("trial_priority", np.empty(0))
    rows = np.flatnonzero(priority > 0).tolist()
    return sorted(rows, key=priority.__getitem__)


def advice(answers: Answers, name: Callable[[int], str]) -> str:
    """A line that names the chosen rows; empty if there are none."""
    if not (rows := chosen(answers)):
        return ""
    settled = np.nansum(answers.columns["trial_settles"])
    undecided = np.count_nonzero(answers.columns["verdict"] == "field_trial")
    return (
        f"Samples to try first: {', '.join(map(name, rows))}. Their trials should settle about "
        f"{settled:.0f} of the {undecided} undecided samples."
    )


def _evenly(count: int, most: int) -> Ints:
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def _ease(rows: Rows) -> Floats:
    """A line for each thing that makes grouting easier, at the middle of its range."""
    known = bounds.of(rows)
    middle = Rows(rows.layout, (known.worst.values + known.best.values) / 2)
    d10_ratio = middle["soil_d10_mm"] / middle["grout_d85_um"]
    injection = middle["water_cement_ratio"], middle["pressure_kpa"]
    return np.array([middle["d15_d85_ratio"], d10_ratio, *injection])


def _greedy_cover(ease: Floats) -> list[tuple[int, float]]:
    """The samples chosen, each with the number that it is expected to add to those settled."""
    ratio = ease[0]
    candidates = np.argsort(ratio, kind="stable")[_evenly(len(ratio), _CANDIDATES)]
    # By candidate, then by sample.
    no_harder = np.all(ease[:, None, :] >= ease[:, candidates, None], axis=0)
    no_easier = np.all(ease[:, None, :] <= ease[:, candidates, None], axis=0)
    # By place of the boundary (just above each candidate, or below them all), then by candidate.
    succeeds = ratio[candidates] > np.append(ratio[candidates], -np.inf)[:, None]
    # By place of the boundary, then by sample: 1 until a chosen trial speaks for it.
    still_open = np.ones((len(succeeds), len(ratio)))
    chosen: list[tuple[int, float]] = []
    while len(chosen) < _TRIALS:
        gain = np.where(succeeds, still_open @ no_harder.T, still_open @ no_easier.T).mean(axis=0)
        best = int(gain.argmax())
        if not gain[best]:
            break
        chosen.append((int(candidates[best]), float(gain[best])))
        still_open[np.where(succeeds[:, best, None], no_harder[best], no_easier[best])] = 0
    return chosen
