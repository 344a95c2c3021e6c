"""The objections to making a groutability model active, and the cautions about it."""

import math
from typing import Literal

import numpy as np

from service.core.arrays import Floats, Ints
from service.core.rows import Rows
from service.grouting import case
from service.grouting.catalogue import OUTCOME
from service.grouting.criteria import VERDICTS
from service.grouting.tally import DECISIVE, Tally, verdict_by_chance
from service.models.judgement import Comparison, Judgement
from service.models.model import Model
from service.models.stored_tables import Records

_PLAINLY = 0.05  # the chance that a difference so large is only luck
_FAR_FEWER = 2 / 3  # of the right verdicts that the active model gives on its own trials
_FEW_TRIALS = 20  # training cannot tell skill from luck with fewer
_POOR_ACCURACY = 0.75  # halfway from tossing a coin to being always right


def fitness(judgement: Judgement, model: Model, active: Model | None) -> None:
    _judge_alone(judgement, model)
    if active is None:
        return
    worse, add_advised = _compare_held_out(judgement, model, active), False
    can_add = bool(active.records.size) and model.card.training_data.added_to != active.id
    if active.card.basis == "site_data":
        if (share := _share_put_outside(model, active)) > 0.5:
            message = (
                f"This model would put {share:.0%} of the trials of {active.id} outside its "
                "evidence." + ("" if can_add else " Train on one file of all the trials.")
            )
            judgement.add_objection("loses_domain", message, can_add)
        elif active.records.size and (lost := _compare_on_earlier_trials(judgement, model, active)):
            worse, add_advised = lost, can_add
    if worse:
        message = f"This model is plainly worse than the active one, {active.id}. {worse}"
        judgement.add_objection("plainly_worse", message, add_advised)


def _judge_alone(judgement: Judgement, model: Model) -> None:
    if any(note["code"] == "weak_model" for note in model.card.notes):
        judgement.add_objection(
            "no_skill",
            "This model has no skill: on held-out trials it did not do clearly better than "
            "guessing.",
        )
    cases, accuracy = model.card.metrics["cases"], model.card.metrics["accuracy"]
    if cases < _FEW_TRIALS:
        trials = f"{cases} trial{'s' * (cases != 1)}"
        judgement.add_caution("few_trials", f"With only {trials}, its held-out record may be luck.")
    elif accuracy < _POOR_ACCURACY:
        judgement.add_caution(
            "poor_error",
            f"Held out, the likelier outcome was right in only {accuracy:.0%} of the trials. "
            "That is too poor to rely on.",
        )


def _compare_held_out(judgement: Judgement, model: Model, active: Model) -> str | None:
    """The model's held-out verdicts against the active one's. Says how it is worse, if it is."""
    trials = model.records
    if not trials.size:
        return None
    row = trials.find_in(active.records, OUTCOME.name, ())
    new, shared = np.flatnonzero(row < 0), np.flatnonzero(row >= 0)
    if model.held_out.size:
        on_new = _held_out(model, new)
    elif len(new) == trials.size:  # the card has its record on all its trials together
        on_new = Tally(**model.card.metrics["verdicts"])
    else:
        return None
    if len(new):
        theirs = _served(active, trials.take(new))
        which = f"that {active.id} never saw, held out"
        judgement.comparisons.append(found := _listed("new_results", which, on_new, theirs))
        if _is_wrong_more(on_new, theirs):
            return found["message"]
    if len(shared) and active.held_out.size:
        own, theirs = _held_out(model, shared), _held_out(active, row[shared])
        if _is_wrong_more(own, theirs):
            return _listed("earlier_results", "that both held out", own, theirs)["message"]
    return None


def _compare_on_earlier_trials(judgement: Judgement, model: Model, active: Model) -> str | None:
    """Both models' verdicts on the active one's trials. Says how the model is worse, if it is."""
    own, theirs = _served(model, active.records), _served(active, active.records)
    found = _listed("earlier_results", f"that {active.id} was trained on", own, theirs)
    judgement.comparisons.append(found)
    is_worse = _is_wrong_more(own, theirs) or _is_right_far_less(own, theirs)
    return found["message"] if is_worse else None


def _listed(
    code: Literal["new_results", "earlier_results"], which: str, own: Tally, theirs: Tally
) -> Comparison:
    return {
        "code": code,
        "message": f"On {own.cases} trial{'s' * (own.cases != 1)} {which}, this model {own}, "
        f"where that one {theirs}.",
        "name": OUTCOME.name,
        "results": own.cases,
        "error": own.wrong,
        "active_error": theirs.wrong,
        "unit": "wrong verdicts",
    }


def _outcomes(trials: Records) -> Floats:
    return (trials.texts[OUTCOME.name] == "yes").astype(float)


def _held_out(model: Model, rows: Ints) -> Tally:
    chance = model.held_out.number(OUTCOME.name)[rows]
    return Tally.of(verdict_by_chance(chance), _outcomes(model.records)[rows])


def _served(model: Model, trials: Records) -> Tally:
    words = model.predictor.answer(Rows.of(case.LAYOUT, trials.numbers), False).columns["verdict"]
    return Tally.of((words[:, None] == VERDICTS).argmax(axis=1), _outcomes(trials))


def _share_put_outside(model: Model, active: Model) -> float:
    """A model of format 1 kept no rows, but its known answers are a sample of its trials."""
    sample = [known.inputs for known in active.card.known_answers]
    columns = active.records.numbers or {
        name: np.array([inputs[name] for inputs in sample]) for name in case.INPUTS
    }
    domain = model.predictor.answer(Rows.of(case.LAYOUT, columns), False).columns["domain"]
    return float(np.mean(domain == "outside"))


def _is_wrong_more(new: Tally, old: Tally) -> bool:
    """Both more often than the old model, and more often than a decisive verdict may be.

    Shares are compared, since a model that decides more cases also meets more flukes.
    """
    if new.wrong <= (1 - DECISIVE) * new.decided or not old.decided:
        return False
    share_of_verdicts = new.decided / (new.decided + old.decided)
    return binomial_tail(new.wrong, new.wrong + old.wrong, share_of_verdicts) < _PLAINLY


def _is_right_far_less(new: Tally, old: Tally) -> bool:
    is_far_fewer = new.right < _FAR_FEWER * old.right
    return is_far_fewer and binomial_tail(old.right, old.right + new.right, 0.5) < _PLAINLY


def binomial_tail(count: int, total: int, share: float) -> float:
    """The chance of at least `count` in `total`, for a `share` strictly between 0 and 1.

    This is the exact conditional test of two rates: if they are alike, each event falls to the
    first with that chance.
    """

    def log_chance(k: int) -> float:
        log_ways = math.lgamma(total + 1) - math.lgamma(k + 1) - math.lgamma(total - k + 1)
        return log_ways + k * math.log(share) + (total - k) * math.log1p(-share)

    return sum(math.exp(log_chance(k)) for k in range(count, total + 1))
