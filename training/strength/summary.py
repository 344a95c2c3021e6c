"""What training tells its user: held-out accuracy, and any unused column that would improve it."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import f as fisher

from service.concrete.catalogue import PROPERTY, STRENGTH, Property
from service.concrete.estimates import BAND
from service.concrete.regressor import CONFIDENCE
from service.core.answers import Note
from service.core.arrays import Floats, Ints, Texts
from training.strength.ageing import knot_weights
from training.strength.ensemble import MOST_FITTED_CELLS
from training.strength.results import codes, means
from training.strength.validation import Fitted

_FEW_MIXES = 8  # with fewer, one mix moves the held-out error by much of itself
# No skill: a held-out error that is nearly that of ignoring the mix, and is more than batches of
# one mix differ by (in log strength). A programme of very alike mixes has nothing to explain.
_NO_BETTER, _BATCH_SCATTER = 0.95, 0.15
# A column is worth naming if it explains this share of the errors' variance, and chance alone
# would do so for any of the columns less often than this (Bonferroni's correction).
_WORTH_NAMING, _FALSE_ALARM = 0.2, 0.01
# What `design` and `predict` write beside a mix is no candidate.
_OWN_OUTPUTS = (*BAND, "conformity", "domain", "chance", "binding", "cost", "volume", "notes")


def error_in_words(measured: Property, held_out: Mapping[str, Any]) -> str:
    if measured.scale == "linear":
        return f"{held_out['mean_absolute_error']:.1f} {measured.unit}"
    return f"{held_out['mean_relative_error_pct']:.1f}%"


def has_skill(fitted: Fitted) -> bool:
    """Against the other folds' mean curve in age, which takes no account of the mix."""
    results, held = fitted.results, fitted.from_mix
    by_age, centred = knot_weights(results.age_days), held.actual - held.actual.mean()
    baseline = np.empty(len(results))
    for fold in fitted.folds.values():
        others = np.delete(np.arange(len(results)), fold.rows)
        baseline[fold.rows] = (
            by_age[fold.rows] @ np.linalg.lstsq(by_age[others], centred[others])[0]
        )
    error = np.abs(held.actual - held.mean).mean()
    scatter = _BATCH_SCATTER * results.measured.spread
    return bool(error < max(_NO_BETTER * np.abs(centred - baseline).mean(), scatter))


def accuracy_lines(fitted: Fitted, figures: Mapping[str, Any]) -> Iterator[str]:
    results, held = fitted.results, figures["held_out"]
    measured = results.measured
    error, counts = (
        error_in_words(measured, held),
        f"{len(results)} results of {results.mixes} mixes",
    )
    if measured.scale == "log":
        reach = f"a factor of {held['interval_factor']:.2f}"
    else:
        reach = f"{held['interval_half_width']:.3g} {measured.unit}"
    interval = (
        f"The {CONFIDENCE:.0%} interval held {held['coverage_pct']:.0f}% of those results, and "
        f"typically reached {reach} either way."
    )
    rough = f"With only {results.mixes} mixes, these figures are themselves rough."
    if measured is not STRENGTH:
        donor = PROPERTY.get(measured.donor)
        borrowing = f", leaning on {donor.label.lower()}" if donor else ""
        lead = f"{measured.label}: {counts}{borrowing}. Held out, the mean error was {error}."
        if not has_skill(fitted):
            lead += " That is no better than ignoring the mix; check the results and their units."
        yield " ".join([lead, interval, *([rough] if results.mixes < _FEW_MIXES else [])])
        return
    yield f"Trained on {counts}."
    unseen = "results" if fitted.forward.any() else "mixes"
    yield (
        f"On {unseen} held out of training, the mean error in strength was {error} "
        f"(RMSE {held['rmse_mpa']:.3g} MPa)."
    )
    yield interval
    if forward := figures.get("held_out_forward"):
        yield (
            f"Of those, {forward['rows']} are of dated production, and were forecast from what was "
            f"known before they were cast. Their mean error was {error_in_words(measured, forward)}"
            f", and the interval held {forward['coverage_pct']:.0f}%."
        )
    if "evidence_ends" in figures:
        yield f"The evidence ends on {figures['evidence_ends']}, and older batches count for less."
    if later := figures["held_out_given_first_break"]:
        yield (
            "Given a batch's first break, the mean error at its later ages was "
            f"{error_in_words(measured, later)}, and the interval held "
            f"{later['coverage_pct']:.0f}%."
        )
    else:
        yield (
            "No batch is known to have been tested at two ages, so what a break tells of later "
            "ages is assumed. In production records, give each batch its own mix_id."
        )
    if results.mixes < _FEW_MIXES:
        yield rough
    if len(results.cells) > MOST_FITTED_CELLS:
        yield (
            f"The members were fitted to about {MOST_FITTED_CELLS:,} of these tests, taken evenly "
            "from the mixes. All of them set the interval and the domain."
        )


def evidence_notes(figures: Mapping[str, Any]) -> Iterator[Note]:
    if "evidence_ends" in figures:
        yield {
            "code": "evidence_ends",
            "message": "This model stands for the plant as it was on "
            f"{figures['evidence_ends']}, when its latest batch was cast. It knows of no change "
            "since. Undated rows were taken as older than the dated ones.",
        }


def unused_column_lines(fitted: Fitted, unused: Mapping[str, Texts]) -> Iterator[str]:
    """Name each passed-through column that the held-out errors depend on."""
    results, errors = fitted.results, fitted.from_mix.actual - fitted.from_mix.mean
    columns = {name: cells for name, cells in unused.items() if not name.startswith(_OWN_OUTPUTS)}
    for heading, cells in columns.items():
        share, p_value = _explained(
            errors, results.mix, np.char.strip(cells[results.source].astype(str))
        )
        if share > _WORTH_NAMING and p_value < _FALSE_ALARM / len(columns):
            yield (
                f'The unused column "{heading}" would explain about {share:.0%} of the errors in '
                f"{results.measured.name}. If it is known before a specimen is tested, train again "
                f'with --factor "{heading}".'
            )


def _explained(errors: Floats, mix: Ints, texts: NDArray[np.str_]) -> tuple[float, float]:
    """R2 and the F test's p-value, for a straight line in a number or one mean for each level.

    The results of one mix with one value of the column err together, and count once.
    """
    given = texts != ""
    if len(set(texts[given])) < 2:
        return 0, 1
    texts, unit = texts[given], codes(np.column_stack([mix[given], codes(texts[given])]))
    error, values = means(errors[given], unit), texts[np.unique(unit, return_index=True)[1]]
    try:
        numbers = np.char.replace(values, ",", ".").astype(float)
        design = np.column_stack([np.ones(len(error)), np.nan_to_num(numbers, posinf=0, neginf=0)])
        left, terms = error - design @ np.linalg.lstsq(design, error)[0], 1
    except ValueError:
        level = codes(values)
        left, terms = error - means(error, level)[level], int(level.max())
    freedom = len(error) - terms - 1
    if freedom <= terms or not error.var():  # a column that names the rows would explain anything
        return 0, 1
    share = min(1 - left.var() / error.var(), 1 - 1e-12)
    return share, float(fisher.sf(share / terms / ((1 - share) / freedom), terms, freedom))
