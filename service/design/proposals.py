"""Chosen mixes as an answer gives them, with the numbers that a prediction gives for each."""

from hashlib import sha256

import numpy as np

from service.concrete.results import property_results, strength_fields
from service.core.arrays import Floats
from service.core.domain import OUTSIDE
from service.design.brief import Brief
from service.design.probability import stated
from service.design.schema import Proposal
from service.design.search import rate

_TAG_DIGITS = 4  # short enough to write on a mould


def propose(brief: Brief, mixes: Floats, letter: str) -> list[Proposal]:
    """`letter` begins each mix's id, such as T01-3F9A.

    The id ends with a tag that is made from the model and the mixes. So two sheets do not share
    ids, and training never takes two different mixes for one.
    """
    if not len(mixes):
        return []
    request, specification = brief.request, brief.specification
    tag = sha256(brief.model.id.encode() + mixes.tobytes()).hexdigest()[:_TAG_DIGITS].upper()
    answers = brief.model.predict(brief.rows(mixes, request.spec.columns()))
    properties = property_results(brief.model.card, answers)
    rated = rate(brief, mixes)
    own_chances = specification.own_chances(rated.margins)
    proposals = []
    for at, (amounts, estimate) in enumerate(zip(mixes, strength_fields(answers), strict=True)):
        proposal: Proposal = {
            "mix_id": f"{letter}{at + 1:02}-{tag}",
            "mix": brief.as_request(amounts),
            **estimate,
            "properties": properties[at],
            "chance": None,
            "chances": {},
            "binding_limit": None,
            "cost_per_m3": round(float(rated.cost[at]), 2) if request.prices_per_kg else None,
            "volume_m3": round(float(amounts @ brief.m3_per_kg), 3),
        }
        if specification.limits and not brief.is_starter and rated.domain_level[at] != OUTSIDE:
            proposal["chance"] = float(stated(rated.chance[at]))
            proposal["chances"] = {
                name: float(stated(own[at])) for name, own in own_chances.items()
            }
            proposal["binding_limit"] = specification.limits[np.argmin(rated.margins[at])]
        proposals.append(proposal)
    return proposals
