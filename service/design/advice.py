"""Where there is no mix to propose: which limit to relax, and how far."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np

from service.concrete.regressor import Z, from_scale
from service.core.arrays import Floats, Mask
from service.design.brief import Brief
from service.design.chance import Requirements
from service.design.probability import stated
from service.design.schema import NamedLimit, Relaxation
from service.design.search import EVEN_CHANCE, ROUGH, Candidates, search
from service.design.space import MixSpace, tested_mixes

# A limit is moved no further than this chance needs. A higher aim would ask the designer to give
# up much of the specification for what a few more trials might also bring.
_AIM = 0.8
_DIGITS = 3  # of a suggested limit, which is rounded outward


def relaxations(brief: Brief, tried: Candidates) -> list[Relaxation]:
    """Alternatives, the best first: one limit of the specification, or those on ingredients.

    Only if none of those is enough are several limits of the specification moved together.
    """
    inside, specification = tried.take(tried.inside), brief.specification
    count = len(specification.limits)
    options = [
        *(_move_limits(specification, inside, only) for only in np.eye(count, dtype=bool)),
        _move_ingredient_limits(brief),
    ]
    if not any(options):
        options = [_move_limits(specification, inside, np.ones(count, dtype=bool))]
    found = sorted(filter(None, options), key=lambda option: (-option[0]["chance"], option[1]))
    return [relaxation for relaxation, _ in found]


def _least_move(chance: Floats, move: Floats) -> int | None:
    """Among the mixes that reach the aim, or come as near as any, the one that asks least."""
    if chance.max(initial=0) < EVEN_CHANCE:
        return None
    enough = stated(chance) >= min(_AIM, stated(chance).max())
    return int(np.where(enough, move, np.inf).argmin())


def _move_limits(
    specification: Requirements, mixes: Candidates, movable: Mask
) -> tuple[Relaxation, float] | None:
    """Move limits out to the end of a mix's interval. Also gives the move, in deviations."""
    margins = np.where(movable, np.maximum(mixes.margins, Z), mixes.margins)
    moves = np.where(movable, (Z - mixes.margins).clip(min=0), 0)
    chance = specification.joint_chance(margins)
    # A typical deviation is the unit, or else the least known mix would seem to ask the least.
    places = [specification.place(limit) for limit in specification.limits]
    sd = mixes.sd[:, places]
    size = (moves * sd / sd.mean(axis=0)).sum(axis=1) if len(mixes) else np.empty(0)
    if (best := _least_move(chance, size)) is None or not moves[best].any():
        return None
    limits = []
    for limit, at, move in zip(specification.limits, places, moves[best], strict=True):
        if move > 0:
            end = mixes.mean[best, at] + (Z if limit["end"] == "max" else -Z) * mixes.sd[best, at]
            value = float(from_scale(specification.properties[at], np.array(end)))
            limits.append(_rounded_outward(limit, value))
    return Relaxation(limits=limits, chance=float(stated(chance[best]))), float(size[best])


def _move_ingredient_limits(brief: Brief) -> tuple[Relaxation, float] | None:
    """Search again without them. This ranks before an equal change to the specification."""
    if not brief.limited.any():
        return None
    free = Brief(brief.model, brief.request.model_copy(update={"limits": {}, "prices_per_kg": {}}))
    space = MixSpace.inside(free, tested_mixes(free))
    found = search(space, ROUGH).proposable()
    mixes = np.pad(found.mixes, ((0, 0), (0, len(brief.names) - len(free.names))))
    beyond = mixes - mixes.clip(brief.least, brief.most)
    size = (np.abs(beyond[:, : len(free.names)]) / space.span).sum(axis=1)
    if (best := _least_move(found.chance, size)) is None or not beyond[best].any():
        return None
    limits = [
        NamedLimit(name=name, end="max" if excess > 0 else "min", value=float(amount))
        for name, amount, excess in zip(brief.names, mixes[best], beyond[best], strict=True)
        if excess
    ]
    return Relaxation(limits=limits, chance=float(stated(found.chance[best]))), 0.0


def _rounded_outward(limit: NamedLimit, value: float) -> NamedLimit:
    context = Context(_DIGITS, ROUND_CEILING if limit["end"] == "max" else ROUND_FLOOR)
    value = float(context.create_decimal_from_float(value))
    return NamedLimit(name=limit["name"], end=limit["end"], value=value)
