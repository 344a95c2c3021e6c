"""Many soils at once, with several candidate cements: for each, the coarsest that will go in."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from service.core.answers import Answers
from service.core.arrays import Floats
from service.core.errors import InputError, describe
from service.core.limits import MAX_CEMENTS
from service.core.rows import Rows
from service.grouting import bounds, case, trial_order
from service.grouting.predictor import GroutabilityPredictor
from service.models.model import Model

# The results that each cement has of its own, in columns that `column_of` names.
OWN_RESULTS = ("verdict", "reason", "probability", "domain")
_LONGEST_NAME = 40
_SIZE = re.compile(r"([0-9]+(\.[0-9]+)?)?")  # or a blank


class Cement(NamedTuple):
    name: str
    sizes_um: Floats  # d85, d90 and d95; NaN for one that is not known

    @property
    def likely_d85_um(self) -> float:
        finest, coarsest = bounds.cement_range(self.sizes_um[:, None])
        return float(np.sqrt(finest[0, 0] * coarsest[0, 0]))


def column_of(result: str, cement: str | None) -> str:
    """With no candidate cement, it is the plain result."""
    return result if cement is None else f"{result}_{cement}"


def supplied(cements: Sequence[Cement]) -> list[str]:
    """The columns that a table need not have, because these cements give them."""
    return list(case.GROUT_SIZES) if cements else []


def parse(texts: Sequence[str]) -> list[Cement]:
    """Cements written as NAME=D85/D90/D95, put in order from the finest."""
    if len(texts) > MAX_CEMENTS:
        raise InputError(f"give at most {MAX_CEMENTS} cements")
    cements = [_parse_one(text) for text in texts]
    if len({cement.name for cement in cements}) < len(cements):
        raise InputError("two cements have the same name")
    return sorted(cements, key=lambda cement: (cement.likely_d85_um, cement.name))


def _parse_one(text: str) -> Cement:
    name, _, written = (part.strip() for part in text.rpartition("="))
    sizes = [size.strip() for size in written.split("/")]
    sizes += [""] * (len(case.GROUT_SIZES) - len(sizes))
    has_sizes = len(sizes) == len(case.GROUT_SIZES) and any(sizes)
    if not (name and has_sizes and all(map(_SIZE.fullmatch, sizes))):
        raise InputError(
            "write a cement as NAME=D85/D90/D95, with sizes in micrometres. Leave out any that "
            "you do not know, as in NAME=12 for a d85 alone or NAME=//16 for a d95 alone"
        )
    if len(name) > _LONGEST_NAME or not name.isprintable():
        raise InputError(f"a cement's name must be one line of at most {_LONGEST_NAME} characters")
    cement = Cement(name, np.array([float(size or "nan") for size in sizes]))
    row = Rows.of(case.LAYOUT, dict(zip(case.GROUT_SIZES, cement.sizes_um, strict=True)))
    case.check_given(row)
    if row.problems:
        raise InputError(f"cement {name}: {describe(row.problems[0])}")
    return cement


def predict_for(
    model: Model,
    rows: Rows,
    cements: Sequence[Cement],
    extrapolate: bool = False,
    flat: bool = False,
) -> Answers:
    """As `Model.predict`. For groutability it adds the cements' verdicts and the trials to run.

    With `flat`, the answers are for a table, and the weaker rules are not worked out.
    """
    predictor = model.predictor
    if not isinstance(predictor, GroutabilityPredictor):
        return model.predict(rows, extrapolate)
    if cements:
        for name in (*case.GROUT_SIZES, "d15_d85_ratio"):
            if not np.isnan(rows[name]).all():
                raise InputError(
                    f"{name} and candidate cements both give the grout's size; keep one"
                )
        rows = _with_cement(rows, cements[0].sizes_um)  # which shares the original's problems
    predictor.check(rows)
    sound = np.flatnonzero(rows.sound())
    soils = rows.take(sound) if rows.problems else rows
    if cements:
        soils, answers = _with_candidates(predictor, soils, cements, extrapolate, flat)
    else:
        answers = predictor.answer(soils, extrapolate, flat)
    answers.columns |= trial_order.suggest(soils, answers.columns["verdict"] == "field_trial")
    return answers.spread(sound, len(rows)) if rows.problems else answers


def _with_candidates(
    predictor: GroutabilityPredictor,
    soils: Rows,
    cements: Sequence[Cement],
    extrapolate: bool,
    flat: bool,
) -> tuple[Rows, Answers]:
    """Each soil with the coarsest cement that is `groutable`, or else with the finest.

    The answers are for that cement, and have every cement's own results beside them.
    """
    chosen = np.zeros(len(soils), dtype=np.intp)
    coarsest = np.full(len(soils), None)
    own = {}
    for number, cement in enumerate(cements):
        answers = predictor.answer(_with_cement(soils, cement.sizes_um), extrapolate, flat)
        own[cement.name] = {name: answers.columns[name] for name in OWN_RESULTS}
        goes_in = answers.columns["verdict"] == "groutable"
        chosen[goes_in], coarsest[goes_in] = number, cement.name
    soils = _with_cement(soils, np.array([cement.sizes_um for cement in cements])[chosen].T)
    if len(cements) > 1:
        answers = predictor.answer(soils, extrapolate, flat)
    answers.columns["coarsest_cement"] = coarsest
    for name in OWN_RESULTS:
        answers.columns |= {column_of(name, cement): own[cement][name] for cement in own}
    return soils, answers


def _with_cement(rows: Rows, sizes_um: Floats) -> Rows:
    """`sizes_um` has d85, d90 and d95, each for all of the rows or for every one of them."""
    rows = replace(rows, values=rows.values.copy())
    for name, size in zip(case.GROUT_SIZES, sizes_um, strict=True):
        rows[name][:] = size
    with np.errstate(over="ignore"):  # a row that overflows is out of range
        rows["d15_d85_ratio"][:] = case.size_ratio(rows["soil_d15_mm"], rows["grout_d85_um"])
    return rows
