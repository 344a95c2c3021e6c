"""Train a groutability model on a site's own trials, and say how it does on held-out ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.stats import mannwhitneyu

from service.core.answers import Note
from service.core.errors import InputError
from service.grouting import bounds, criteria
from service.grouting.catalogue import OUTCOME
from service.grouting.criteria import CRITERIA
from service.grouting.monotonicity import RATIO
from service.grouting.parameters import VerdictParameters
from service.grouting.tally import Tally
from service.grouting.verdict import VERDICT_OF_CAUSE, by_screens
from service.models.model import Model
from training.groutability import methods, region, report, validation
from training.groutability.cases import Trials, dataset
from training.groutability.export import export
from training.groutability.validation import HeldOutTrials
from training.job import Job, Trained
from training.report import Section

__all__ = ["OPTIONS", "dataset", "train"]

OPTIONS = ("membership", "counts")
MAX_CASES = 20_000

_MANY_CASES = 500  # from here on, five folds measure as well as ten
_REVERSED = 0.005  # the chance of so reversed an order from trials in which size does not matter
_AGAINST_THE_REST = 0.95  # the held-out chance of the other outcome, beyond which a row is named

_BASELINE: Note = {
    "code": "baseline_model",
    "message": "This model follows the paper's plain recipe, which is erratic between trials and "
    "may rate a finer soil higher. Use the default method for decisions.",
}
_NO_SKILL: Note = {
    "code": "weak_model",
    "message": "On held-out trials this model did not do clearly better than guessing, so it "
    "gives no probability, and no verdict that the published criteria would not. Check the "
    "trials, or add more.",
}


def train(job: Job) -> Trained:
    trials = Trials.of(job.data)
    _check(job, trials)
    x, outcome, by_paper = trials.x, trials.outcome, job.recipe.method == "paper"
    domain = region.ranges(trials)
    # Not the seed of the methods' own searches, whose winners their own folds would flatter.
    count = 10 if len(outcome) < _MANY_CASES else 5
    folds = list(validation.folds(x, outcome, count, job.recipe.seed + 1))
    if by_paper:
        learnt = methods.by_paper(job, trials, folds)
    else:
        learnt = methods.by_default(job, trials, domain, folds)
        domain = region.with_any_density(domain)
    held = HeldOutTrials(validation.chance(learnt.held_odds), outcome)
    formulas = {
        name: Tally.of(verdict, outcome) for name, verdict in criteria.judge(trials.rows).items()
    }
    parameters = _with_limits(learnt.parameters, trials, held, by_paper)
    exported = export(
        learnt.base,
        parameters,
        domain,
        x,
        method=job.recipe.method,
        description=learnt.description,
        metrics=_metrics(held, formulas) | {"chosen": learnt.choices},
        notes=[*([_BASELINE] if by_paper else []), *([_NO_SKILL] if held.shows_no_skill else [])],
    )

    def sections(model: Model) -> list[Section]:
        return [
            *report.comparison(model, trials, held, learnt.parameters, formulas, folds),
            report.calibration(held, learnt.parameters),
            learnt.section,
            *report.rule_base(model, x, outcome),
        ]

    summary = _summary(job, trials, held, formulas, parameters)
    return Trained(exported, len(outcome), summary, sections, {OUTCOME.name: held.chance})


def _check(job: Job, trials: Trials) -> None:
    if job.recipe.method != "paper" and (job.recipe.membership or job.recipe.counts):
        raise InputError("--membership and --counts need --method paper")
    if len(trials.outcome) > MAX_CASES:
        raise InputError(f"training takes at most {MAX_CASES:,} cases")
    passed, failed = (trials.x[RATIO, trials.outcome == outcome] for outcome in (1, 0))
    has_both = len(passed) and len(failed)
    # The Mann-Whitney test, of whether the successes have the smaller D15/d85.
    if has_both and mannwhitneyu(passed, failed, alternative="less").pvalue < _REVERSED:
        raise InputError(
            "the outcomes look reversed: the cases marked groutable have clearly smaller "
            "D15/d85 than the others; `groutable` must be 1 or yes where the grout went in"
        )


def _with_limits(
    parameters: VerdictParameters, trials: Trials, held: HeldOutTrials, by_paper: bool
) -> VerdictParameters:
    """The thresholds, with all that says how far the model may be trusted."""
    screens = Tally.of(VERDICT_OF_CAUSE[by_screens(trials.bounds)], trials.outcome)
    calibration = parameters.calibration if held.can_calibrate else None
    limits = {
        "cloud": region.cloud(trials.x),
        "grading": region.grading_limits(trials),
        "held_to_criteria": not held.beats_guessing,
        "criteria_stand": screens.wrong == 0 and not by_paper,
        "calibration": calibration and calibration.model_copy(update={"surest": held.surest}),
    }
    return parameters.model_copy(update=limits)


def _metrics(held: HeldOutTrials, formulas: Mapping[str, Tally]) -> dict[str, Any]:
    count = len(held.outcome)
    return {
        "cases": count,
        "accuracy": round(held.likelier.right / count, 4),
        "guessing_accuracy": round(held.commoner / count, 4),
        "brier_score": round(float(np.mean(np.square(held.chance - held.outcome))), 4),
        "brier_skill": round(held.brier_skill, 4),
        **validation.Agreement.of(held.chance, held.outcome)._asdict(),
        "verdicts": held.verdicts._asdict(),
        "criteria": {name: tally._asdict() for name, tally in formulas.items()},
    }


def _summary(
    job: Job,
    trials: Trials,
    held: HeldOutTrials,
    formulas: Mapping[str, Tally],
    parameters: VerdictParameters,
) -> list[str]:
    count, limits = len(trials.outcome), parameters.grading
    passed = int(trials.outcome.sum())
    lines = [
        f"Trained on {count} case{'s' * (count != 1)}, {passed} of them groutable.",
        f"Held out, the likelier outcome was right in {held.likelier.right / count:.0%} of cases "
        f"(always giving the commoner outcome: {held.commoner / count:.0%}).",
        f"Held out, the verdict {held.verdicts}; the rest needed a trial. That is by the score "
        "alone, before the criteria and the domain have their say.",
        *(
            f"On the same cases, the criterion of {CRITERIA[name].author} {tally}."
            for name, tally in formulas.items()
            if tally.decided
        ),
    ]
    if limits:
        lines.append(
            f"It can call a soil groutable with up to {limits.fines_pct:.3g}% of fines and a "
            f"D15/D10 of up to {limits.d15_d10_ratio:.3g}."
        )
        if "soil_d10_mm" not in limits.recorded:
            lines.append(
                "The trials give no D10, so it takes a soil with none to be as clean and uniform "
                "as theirs. Add soil_d10_mm to the trials, and it will ask that of every soil."
            )
    if parameters.held_to_criteria:
        lines.append(
            "Until it does better than guessing, it decides only where the criteria agree."
        )
    if not (parameters.calibration or held.shows_no_skill):
        lines.append("It gives no probability, since these trials cannot yet bear one out.")
    if (ranged := bounds.of(trials.rows).rule_input_is_range()).any():
        lines.append(
            "A density or a D15/d85 that is known only as a range counts at the middle of that "
            "range (for D15/d85, the geometric mean), and an unknown density at the median of any "
            f"that are known: {job.data.named(ranged)}."
        )
    if (odd := np.abs(held.chance - held.outcome) > _AGAINST_THE_REST).any():
        lines.append(
            f"These go against the other trials, kept but worth checking: {job.data.named(odd)}."
        )
    return lines
