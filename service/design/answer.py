"""A design, from the request to the answer."""

from dataclasses import dataclass, field

import numpy as np

from service.concrete.regressor import CONFIDENCE
from service.core.answers import Note
from service.core.arrays import Floats
from service.design import notes
from service.design.advice import relaxations
from service.design.brief import Brief
from service.design.first_trials import first_trials
from service.design.next_trials import next_trials
from service.design.proposals import propose
from service.design.schema import (
    FIRST_TRIALS,
    MIXES,
    NEXT_TRIALS,
    Design,
    DesignRequest,
    Proposal,
    Relaxation,
)
from service.design.search import THOROUGH, search
from service.design.space import MixSpace, tested_mixes
from service.models.model import Model

# Results at two ages on one batch teach the model how an early break foretells a later strength.
_USUAL_TEST_AGES = (7.0, 28.0)


@dataclass
class _Chosen:
    """The mixes of an answer, before they are described."""

    mixes: Floats
    trade_off: Floats
    trials: Floats
    notes: list[Note]
    relax: list[Relaxation] = field(default_factory=list)
    volume_m3: float = 1.0


def design(model: Model, request: DesignRequest) -> Design:
    brief = Brief(model, request)
    chosen = _for_new_site(brief) if brief.is_starter else _for_trained_site(brief)
    to_batch = np.vstack([chosen.mixes, chosen.trials])
    return {
        "mixes": propose(brief, chosen.mixes, "M"),
        "trial_mixes": propose(brief, chosen.trials, "T"),
        "trade_off": propose(brief, chosen.trade_off, "C"),
        "relax": chosen.relax,
        "age_days": request.age_days,
        "test_ages_days": _test_ages(request),
        "confidence": CONFIDENCE,
        "notes": [
            *chosen.notes,
            *notes.on_volume(brief, to_batch, chosen.volume_m3),
            *notes.on_prices(brief, to_batch),
            *notes.on_what_is_left_out(brief),
            *notes.on_other_ages(brief),
            *model.notes,
        ],
        "model": model.provenance,
    }


def _for_new_site(brief: Brief) -> _Chosen:
    count = brief.request.trials or brief.request.count or FIRST_TRIALS
    trials, remarks = first_trials(brief, count)
    remarks = [notes.STARTER, *remarks, *notes.on_shortfall(len(trials), count)]
    return _Chosen(mixes=trials[:0], trade_off=trials[:0], trials=trials, notes=remarks)


def _for_trained_site(brief: Brief) -> _Chosen:
    request = brief.request
    space = MixSpace.inside(brief, tested_mixes(brief))
    tried = search(space, THOROUGH)
    fit, none = tried.proposable().mixes, tried.mixes[:0]
    chosen = _Chosen(mixes=none, trade_off=none, trials=none, notes=[], volume_m3=space.volume_m3)
    is_settled = False
    if brief.specification.limits and len(fit):  # with no limits, only trials were asked for
        chosen.mixes = fit[space.distinct(fit, request.count or MIXES)]
        chosen.trade_off = tried.pareto_front().mixes
        (best,) = propose(brief, chosen.mixes[:1], "M")
        if not (is_settled := _is_within_every_limit(best)):
            chosen.notes.append(notes.NOT_SETTLED)
        chosen.notes += notes.what_binds(brief, best, chosen.mixes[0])
    elif brief.specification.limits:
        chosen.relax = relaxations(brief, tried)
        chosen.notes += [notes.why_no_mix(brief, tried), *notes.which_to_relax(chosen.relax)]
    if request.trials or not is_settled:
        count = request.trials or NEXT_TRIALS
        chosen.trials = next_trials(space, tried, count)
        chosen.notes += notes.on_shortfall(len(chosen.trials), count)
    return chosen


def _is_within_every_limit(proposal: Proposal) -> bool:
    verdicts = [proposal["conformity"], *(p["conformity"] for p in proposal["properties"].values())]
    return set(verdicts) <= {"within", None}


def _test_ages(request: DesignRequest) -> list[float]:
    ages = request.test_ages_days
    if ages is None:
        ages = [age for age in _USUAL_TEST_AGES if age < request.age_days]
    return sorted({*ages, float(request.age_days)})
