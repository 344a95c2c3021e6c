"""What a review writes beside each row."""

from typing import Any

import numpy as np

from service.concrete import mix
from service.concrete.catalogue import AGE, STRENGTH
from service.core.answers import Answers
from service.core.arrays import Floats, Texts, significant
from service.review.answer.schema import Findings
from service.review.answer.verdict import counted_sets
from service.review.control.cusum import TUNING
from service.review.control.run import Control
from service.review.mixes import Mixes
from service.review.register import Register
from service.review.verdict import Assessment, Verdict

_PREDICTED = ("predicted_mpa", "lower_mpa", "upper_mpa", "confidence")
_GRAVITY = {None: 0, "within": 1, "uncertain": 2, "below": 3, "above": 4}
_MEAN_DIGITS = 6


def predictions(register: Register, mixes: Mixes) -> Answers:
    """From each row's mix alone."""
    ages = register.rows[AGE.name]
    asked = np.flatnonzero(mixes.modelled & ~np.isnan(ages))
    answers = Answers({name: np.empty(0) for name in _PREDICTED} | {"domain": np.empty(0, object)})
    if len(asked):
        found = mixes.model.predict(mix.at_ages(mixes.rows, asked, ages[asked]), mixes.extrapolate)
        answers = Answers({name: found.columns[name] for name in answers.columns}, found.notes)
    return answers.spread(asked, len(ages))


def of_control(size: int, control: Control) -> dict[str, Floats]:
    """Where a row has several specimens, these are the figures of its oldest."""
    numbers = np.full((size, 1 + len(TUNING)), np.nan)
    for one in control.specimens:
        numbers[one.result.row] = one.score if one.is_predicted else np.nan, *one.readings
    names = ("deviation_sd", *(f"cusum_{kind}" for kind in TUNING))
    return dict(zip(names, numbers.T.round(2) + 0.0, strict=True))  # with no -0.0


def of_findings(size: int, verdict: Verdict, findings: Findings) -> dict[str, Any]:
    """Strength's conformity and the flags, then the columns of each property that has limits."""
    columns: dict[str, Any] = {}
    for assessment in verdict.properties:
        if assessment.tests.measured is STRENGTH or assessment.tests.is_specified:
            columns |= _acceptance(size, assessment)
    statuses = np.full(size, None)
    shown = (batch for batch in verdict.batches if batch.in_period)
    for batch, standing in zip(shown, findings["by_batch"], strict=True):
        for one in batch.results:
            statuses[one.row] = standing["status"]
    first = {"in_spec": columns.pop("in_spec"), "flags": _flags(size, findings)}
    return first | columns | {"batch_status": statuses}


def _acceptance(size: int, assessment: Assessment) -> dict[str, Any]:
    """Each row's gravest result against its limits, and the figures of the set that it is in."""
    own: list[str | None] = [None] * size
    of_set: list[str | None] = [None] * size
    means, averages = [np.nan] * size, [np.nan] * size
    for one in counted_sets(assessment):
        window = one.group.window
        of_mean, average = one.mean.against(window), one.average.value if one.average else np.nan
        for specimen, figure in zip(one.specimens, one.figures, strict=True):
            row, verdict = specimen.row, figure.against(window)
            if _GRAVITY[verdict] >= _GRAVITY[own[row]]:
                own[row], of_set[row] = verdict, of_mean
                means[row], averages[row] = one.mean.value, average
    measured = assessment.tests.measured
    suffix = "" if measured is STRENGTH else f"_{measured.name}"
    return {
        f"in_spec{suffix}": np.array(own, dtype=object),
        f"set_in_spec{suffix}": np.array(of_set, dtype=object),
        measured.column("set_mean"): significant(np.array(means), _MEAN_DIGITS),
        measured.column("moving_average"): significant(np.array(averages), _MEAN_DIGITS),
    }


def _flags(size: int, findings: Findings) -> Texts:
    flagged: dict[Any, dict[str, None]] = {}
    for index, flag in (
        *((f["index"], "void") for f in findings["void"]),
        *((f["index"], "outlier") for f in findings["outliers"]),
        *((f["index"], f"{f['kind']}_{f['direction']}") for f in findings["drift"]),
        *((f["index"], f"heading_{f['side']}") for f in findings["early_warnings"]),
    ):
        flagged.setdefault(index, {})[flag] = None
    flags = np.full(size, "", dtype=object)
    flags[list(flagged)] = [" ".join(own) for own in flagged.values()]
    return flags
