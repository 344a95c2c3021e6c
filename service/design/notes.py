"""What a design says in words."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from service.concrete.catalogue import PROPERTIES, STRENGTH
from service.concrete.regressor import from_scale
from service.core.answers import Answers, Note
from service.core.arrays import Floats
from service.core.domain import INSIDE
from service.core.prose import figure, joined
from service.core.units import name_in_words, unit_of
from service.design.brief import Brief
from service.design.schema import NamedLimit, Proposal, Relaxation
from service.design.search import Candidates

# What a wall is specified by, besides its strength, each with the word that a note has for it.
WALL_PROPERTIES = {
    "slump_mm": "slump",
    "modulus_mpa": "stiffness",
    "permeability_m_s": "permeability",
}
_THEN_TRAIN = "Batch and test the trial mixes, fill in their results, and train on them."

STARTER = Note(
    code="too_unsure", message=f"A starter model is too unsure to choose a mix. {_THEN_TRAIN}"
)
NOT_SETTLED = Note(
    code="not_settled",
    message="The best mix's interval crosses a limit. To settle the design, test the trial mixes "
    "and add their results to the model.",
)


def _limit_name(limit: NamedLimit) -> str:
    return f"the {'minimum' if limit['end'] == 'min' else 'maximum'} {name_in_words(limit['name'])}"


def why_no_mix(brief: Brief, tried: Candidates) -> Note:
    inside = tried.take(tried.inside)
    if not len(tried):
        message = "Within the limits, the ingredients that the model knows do not fill 1 m3."
        return Note(code="no_mix_in_domain", message=message)
    if not len(inside):
        why = _why_not_inside(brief, tried.mixes[:1])
        message = f"No mix within the limits is inside the model's evidence at this age. {why}"
        return Note(code="no_mix_in_domain", message=message)
    if not (inside.margins >= 0).all(axis=1).any():
        message = (
            "No mix that was found within the limits and the model's evidence is expected to meet "
            f"the whole specification. Those mixes give {joined(list(_reach(brief, inside)))}."
        )
        return Note(code="window_out_of_reach", message=message)
    message = (
        "The model is too unsure, or the specification too narrow: even the best mix is likelier "
        f"to miss a limit than to meet them all. {_THEN_TRAIN}"
    )
    return Note(code="too_unsure", message=message)


def _why_not_inside(brief: Brief, nearest: Floats) -> str:
    reasons = Answers({})
    estimates = brief.predictor.estimate(brief.rows(nearest), reasons)
    if reasons.notes:  # they are given for strength alone
        return f"For the nearest: {reasons.notes[0][0]['message']}"
    names = [measured.name for measured in brief.specification.properties]
    less_known = [name for name in names if estimates[name].domain_level[0] != INSIDE]
    return f"The nearest is unlike the mixes that were tested for {_names(less_known)}."


def _reach(brief: Brief, mixes: Candidates) -> Iterator[str]:
    for measured, mean in zip(brief.specification.properties, mixes.mean.T, strict=True):
        low, high = from_scale(measured, np.array([mean.min(), mean.max()]))
        yield f"{name_in_words(measured.name)} from {figure(low)} to {figure(high)} {measured.unit}"


def which_to_relax(options: Sequence[Relaxation]) -> Iterator[Note]:
    for at, option in enumerate(options):
        moves = [
            f"{_limit_name(limit)} to {limit['value']:g} {unit_of(limit['name'])}"
            for limit in option["limits"]
        ]
        message = (
            f"{'Or relax' if at else 'Relax'} {joined(moves)}, and a mix has a chance of "
            f"{option['chance']:g}."
        )
        yield Note(code="relax_limit", message=message)


def what_binds(brief: Brief, best: Proposal, amounts: Floats) -> Iterator[Note]:
    if limit := best["binding_limit"]:
        message = f"For the first mix, the limit that binds is {_limit_name(limit)}."
        at_limit = ((amounts == brief.given_min) | (amounts == brief.given_max)) & (amounts > 0)
        if names := np.compress(at_limit & (brief.least < brief.most), brief.names).tolist():
            message += f" It is also at your limit on {_names(names)}."
        yield Note(code="binding_limit", message=message)


def on_volume(brief: Brief, mixes: Floats, volume_m3: float) -> Iterator[Note]:
    if volume_m3 != 1:
        message = (
            f"The model's own mixes add up to {volume_m3:.2f} m3 by typical specific gravities, "
            "so these do too. Check the yield."
        )
        yield Note(code="nominal_volume", message=message)
    is_unknown = np.array([variable.specific_gravity is None for variable in brief.ingredients])
    if names := np.compress(is_unknown & mixes.any(axis=0), brief.names).tolist():
        message = f"The specific gravity of {_names(names)} is assumed. Check the yield."
        yield Note(code="assumed_gravity", message=message)


def on_prices(brief: Brief, mixes: Floats) -> Iterator[Note]:
    prices = brief.request.prices_per_kg
    used = np.compress(mixes.any(axis=0) & ~brief.in_group("water"), brief.names).tolist()
    if prices and (unpriced := [name for name in used if name not in prices]):
        message = f"Counted as free, for want of a price: {_names(unpriced)}."
        yield Note(code="unpriced", message=message)


def on_what_is_left_out(brief: Brief) -> Iterator[Note]:
    """The cheapest mix may be neither pourable nor tight, unless the design was told to be."""
    predicted = brief.model.card.properties
    limited = {limit["name"] for limit in brief.specification.limits}
    if lacking := [word for name, word in WALL_PROPERTIES.items() if name not in predicted]:
        message = (
            f"{joined(lacking).capitalize()} {'are' if lacking[1:] else 'is'} not predicted. "
            "Batch and test a mix before it is used."
        )
        yield Note(code="not_predicted" if predicted else "strength_only", message=message)
    free = [name for name in (STRENGTH.name, *predicted) if name not in limited]
    if free and predicted:
        message = f"The design does not check {_names(free)}, for which no limit was given."
        yield Note(code="not_limited", message=message)


def on_other_ages(brief: Brief) -> Iterator[Note]:
    """A design is for one age, though a specification may have another for some property."""
    spec, age = brief.request.spec, brief.request.age_days
    limited = (measured for measured in PROPERTIES if spec.window(measured).is_given)
    if others := [p.name for p in limited if (spec.age_of(p) or age) != age]:
        message = (
            f"The limits on {_names(others)} are for another age, and were applied at {age:g} days."
        )
        yield Note(code="not_spec_age", message=message)


def on_shortfall(found: int, asked: int) -> Iterator[Note]:
    if found < asked:
        message = f"The limits leave room for only {found} of the {asked} trial mixes; widen them."
        yield Note(code="few_trials", message=message)


def _names(names: Iterable[str]) -> str:
    return joined(list(map(name_in_words, names)))
