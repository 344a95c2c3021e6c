"""The starter: the paper's architecture, fitted to the published criteria and to no measurement.

The score follows the mean vote (0, a half or 1) of the four criteria that compare a soil with
a cement. They need sizes that the rule base does not take, so each made case draws those from a
fairly uniform soil and cement. The starter's verdict comes from the criteria themselves; its score
and rules show how near a case is to changing it.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import lsq_linear
from scipy.stats import qmc

from service.core.arrays import Floats
from service.core.domain import Range
from service.core.rows import Rows
from service.grouting import criteria
from service.grouting.anfis import RuleBase
from service.grouting.bounds import UNIFORM_D15_D10
from service.grouting.case import INPUTS, LAYOUT
from service.grouting.monotonicity import LIMITS, RATIO, output_limits
from service.grouting.parameters import VerdictParameters
from service.models.package import Export
from training.groutability import partition
from training.groutability.export import export
from training.groutability.layers import outputs, responses

# The domain of each input but D15/d85, as near_low, low, high and near_high. These are assumptions:
# the criteria state no range of validity.
_SPANS = ((0.4, 0.5, 6, 10), (0, 0, 100, 100), (0, 0, 1000, 2000), (0, 0, 100, 100))
# The made cases: the span of each of the five inputs, then of the ratios between sizes.
_MADE_SPANS = ((0.5, 6.0), (10, 100), (20, 1000), (2, 100), (4, 80))
_D15_OVER_D10, _D90_OVER_D85, _D95_OVER_D90 = (1.05, UNIFORM_D15_D10), (1.05, 1.25), (1.1, 1.4)
_CASES = 8192
# For each input, the ends of each ramp from one set to the next.
_CORNERS = ((0.5, 6), (10, 40, 60, 100), (0, 200, 400, 1000), (0, 20, 40, 100), (8, 15, 22, 40))
# How w/c, density, pressure and passing 0.6 mm may raise the score: in the directions of Akbulut
# and Saglamer's formula, and less with each further step.
_EFFECTS: tuple[Callable[[Floats], Floats], ...] = (
    np.log,
    lambda density: -np.log(density),
    lambda pressure: np.log(pressure + 200),
    lambda passing: -np.log(passing + 20),
)
_VOTERS = ("mitchell", "burwell", "incecik_ceren", "akbulut_saglamer")
_VOTES = {criteria.NOT_GROUTABLE: 0.0, criteria.FIELD_TRIAL: 0.5, criteria.GROUTABLE: 1.0}
# Only for the rules' words: at most one vote of the four, and nearer four votes than three.
_LEANINGS = VerdictParameters(not_groutable_below=0.25, groutable_above=0.875)


def _made_cases() -> tuple[Floats, Floats]:
    """Inputs, spread evenly on log scales, and the criteria's mean vote on each."""
    spans = [*_MADE_SPANS, _D15_OVER_D10, _D90_OVER_D85, _D95_OVER_D90]
    even = qmc.Halton(len(spans), scramble=False).random(_CASES)
    drawn = np.exp(qmc.scale(even, *np.log(spans).T)).T.round(4)
    x, (soil, d90, d95) = drawn[: len(INPUTS)], drawn[len(INPUTS) :]
    # The cement's d85 is 1 micrometre: the voters depend only on ratios.
    sizes = {"soil_d10_mm": x[RATIO] / soil / 1000, "grout_d90_um": d90, "grout_d95_um": d90 * d95}
    judged = criteria.judge(Rows.of(LAYOUT, dict(zip(INPUTS, x, strict=True)) | sizes))
    # Enough pressure passes any soil by this formula, so it cannot speak for one that is too fine.
    too_fine = judged["mitchell"] == criteria.NOT_GROUTABLE
    judged["akbulut_saglamer"][too_fine] = criteria.NOT_GROUTABLE
    return x, np.mean([[_VOTES[verdict] for verdict in judged[name]] for name in _VOTERS], axis=0)


def _fit(x: Floats, vote: Floats) -> RuleBase:
    """Least squares, with every effect held to the direction in `_EFFECTS`.

    The criteria are unanimous at both ends of D15/d85, so only the middle rules are free.
    """
    base = partition.blank(_CORNERS)
    place = base.rules[:, RATIO, None]  # each rule's set on D15/d85: 0 low, 1 medium, 2 high
    constant, slope = np.eye(len(INPUTS) + 1)[[-1, RATIO]]
    effects = [partition.along(base, *each) for each in enumerate(_EFFECTS)]
    terms = np.array([(place == 1) * term for term in (constant, slope, *effects)])
    top = (place == 2) * constant
    design = responses(base, x, terms)
    rest = vote - outputs(base._replace(consequents=top), x)
    least = [-np.inf] + [0] * (len(terms) - 1)
    fitted = np.tensordot(lsq_linear(design, rest, (least, np.inf), method="bvls").x, terms, 1)
    # Draw the middle rules toward their best constant until none of them can leave 0 to 1.
    level = np.linalg.lstsq(design[:, :1], rest)[0] * terms[0]
    low, high = output_limits(base._replace(consequents=fitted - level))
    share = 0.999 * min(1, level.max() / -low, (1 - level.max()) / high)
    return base._replace(consequents=(top + level + share * (fitted - level)).round(12))


def build() -> Export:
    x, vote = _made_cases()
    base = _fit(x, vote)
    spans = (*_SPANS, LIMITS[RATIO].repeat(2))
    return export(
        base,
        _LEANINGS,
        [
            Range(name=name, near_low=a, low=b, high=c, near_high=d)
            for name, (a, b, c, d) in zip(INPUTS, spans, strict=True)
        ],
        x,
        method="published_criteria",
        description="The ANFIS architecture of Tekin and Akbas (2, 3, 3, 3, 3 trapezoids; 162 "
        "first-order rules), fitted to the published criteria. It is not their trained model.",
        metrics={},
        notes=[
            {
                "code": "starter_model",
                "message": "This starter restates published criteria and rests on no measured "
                "rows. Confirm it by injection trials, and train on them: one is enough to start.",
            }
        ],
    )
