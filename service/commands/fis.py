"""`models import` and `models export`: groutability models from and to MATLAB's .fis."""

from collections.abc import Sequence
from hashlib import sha256

import numpy as np

from service.core.answers import Note
from service.core.arrays import Floats
from service.core.domain import Range
from service.core.errors import InputError
from service.core.limits import MIB
from service.core.units import FACTORS, unit_of
from service.grouting import fis, rulebook
from service.grouting.anfis import Engine, RuleBase
from service.grouting.case import INPUTS
from service.grouting.monotonicity import LIMITS
from service.grouting.parameters import VerdictParameters
from service.grouting.task import GROUTABILITY
from service.models.card import Source
from service.models.model import Model
from service.models.package import Export, package
from service.reading.sources.delimited import decode

MAX_FIS_BYTES = 4 * MIB

# Wide, since nothing shows how well the scores of an imported model are calibrated.
_THRESHOLDS = VerdictParameters(not_groutable_below=0.15, groutable_above=0.85)
_NOTE: Note = {
    "code": "imported_model",
    "message": "This model was imported, and groutwall has not checked or calibrated it on any "
    f"trial. Scores from {_THRESHOLDS.not_groutable_below:g} to {_THRESHOLDS.groutable_above:g} "
    "are therefore a field trial, and its domain is only what its file states.",
}
_LARGEST_FRACTION = 1.5  # a percentage whose whole range is below this was a fraction
_LEAST_KPA = 20  # a whole range below this was more likely in bar or MPa
_NEAR = 0.05  # of a range; a plain least-squares rule base extrapolates badly


def export_fis(model: Model) -> str:
    """Each Range is all that the field allows, since Octave refuses a value beyond it."""
    base, _ = rulebook.read(model.files[rulebook.RULES_FILE])
    names = [
        [label.name for label in rulebook.set_labels(sets, span)]
        for sets, span in zip(base.sets, model.card.domain, strict=True)
    ]
    system = fis.System(INPUTS, np.vstack([LIMITS, [0, 1]]), base)
    return fis.write(system, model.id.replace("-", "_"), names)


def model_of(content: bytes, inputs: list[str] | None) -> Model:
    """`inputs` has our field for each of the file's inputs, as FIELD or FIELD:UNIT."""
    system = fis.parse(decode(content), len(INPUTS))
    low, high = system.ranges[-1]
    if not -0.5 <= low < 0.5 < high <= 1.5:
        raise InputError("[Output1] Range must be about 0 to 1, with 1 meaning groutable")
    order, factors = _bind(system, inputs)
    theirs = system.base.scaled(factors)
    rules = theirs.rules[:, order]
    rank = np.lexsort(rules.T[::-1])
    base = RuleBase(
        [theirs.sets[i] for i in order], rules[rank], theirs.consequents[rank][:, [*order, -1]]
    )
    column = np.array(factors)[:, None]
    domain = _domain(base, (system.ranges[:-1] * column)[order])
    # The known answers come from the file as it stands, so they prove the binding of its inputs.
    x = np.array(
        [
            np.array([label.typical for label in rulebook.set_labels(sets, span)])[chosen]
            for sets, span, chosen in zip(base.sets, domain, base.rules.T, strict=True)
        ]
    )
    x *= 1 - 1e-9  # off any upright edge, where a unit's rounding would decide the grade
    score = Engine(system.base).output(x[np.argsort(order)] / column).clip(0, 1)
    fires = np.isfinite(score)
    if not fires.any():
        raise InputError("no rule of this .fis file fires within the ranges of its inputs")
    export = Export(
        task=GROUTABILITY,
        method="imported_fis",
        description=f"A first-order Sugeno system of {len(rules)} rules, from a .fis file.",
        files={rulebook.RULES_FILE: rulebook.write(base, domain, _THRESHOLDS)},
        domain=domain,
        inputs=dict(zip(INPUTS, x[:, fires], strict=True)),
        outputs={"score": score[fires]},
        parameters=_THRESHOLDS.model_dump(exclude_none=True),
        notes=[_NOTE],
    )
    source = Source(sha256=sha256(content).hexdigest(), rows=0, simulated=False)
    return package(export, "imported", source)


def _bind(system: fis.System, inputs: Sequence[str] | None) -> tuple[list[int], list[float]]:
    """Where each of our inputs stands in the file, and the factor from each of the file's."""
    stated = [entry.strip().partition(":") for entry in inputs or system.names]
    fields = [field for field, _, _ in stated]
    if sorted(fields) != sorted(INPUTS):
        theirs = ", ".join(ascii(name[:30]) for name in system.names)
        raise InputError(
            f"the file's inputs are {theirs}; say which is which with --inputs, listing each of "
            f"{','.join(INPUTS)} once, in the file's order. Add :UNIT where the file uses another "
            "unit, as in relative_density_pct:fraction or pressure_kpa:bar"
        )
    factors = []
    for i, (name, (field, _, unit)) in enumerate(zip(system.names, stated, strict=True)):
        if name in INPUTS and name != field:
            raise InputError(f"--inputs calls input {i + 1} {field}, but the file calls it {name}")
        where = f"the Range of [Input{i + 1}]"
        factors.append(_factor(field, unit.lower(), system.ranges[i], where))
    return [fields.index(name) for name in INPUTS], factors


def _factor(field: str, unit: str, span: Floats, where: str) -> float:
    own = unit_of(field)
    known = FACTORS[own] | ({"fraction": 100.0} if own == "%" else {})
    if unit and unit not in known:
        raise InputError(f"--inputs: the unit of {field} must be one of {', '.join(known)}")
    factor = known[unit] if unit else 1.0
    (low, high), (least, most) = span * factor, LIMITS[INPUTS.index(field)]
    if own == "%" and high <= _LARGEST_FRACTION:
        raise InputError(f"{where} looks like a fraction; if it is one, say {field}:fraction")
    if own == "kPa" and not unit and high < _LEAST_KPA:
        raise InputError(f"{where} is very low for kPa; state its unit, as in {field}:bar")
    if not (-0.1 * high <= low <= most and least <= high <= 1.1 * most):
        raise InputError(
            f"{where} does not fit {field}, which runs from {least:g} to {most:g}; "
            "check the order and the units in --inputs"
        )
    return factor


def _domain(base: RuleBase, ranges: Floats) -> list[Range]:
    if np.array_equal(ranges, LIMITS):  # our own export: only its sets tell where evidence lay
        cores = [np.array([one.core for one in sets]) for sets in base.sets]
        ranges = np.sort([[core[:, 1].min(), core[:, 0].max()] for core in cores])
    ranges = ranges.clip(LIMITS[:, :1], LIMITS[:, 1:])
    domain = []
    for name, (low, high) in zip(INPUTS, ranges.tolist(), strict=True):
        margin = _NEAR * (high - low)
        near_low = max(low - margin, low / 2)
        domain.append(
            Range(name=name, near_low=near_low, low=low, high=high, near_high=high + margin)
        )
    return domain
