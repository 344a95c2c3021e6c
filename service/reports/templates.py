"""Blank sheets to fill in, with the headings that the reader takes most surely."""

from typing import NamedTuple

from service.concrete import catalogue as concrete
from service.core.variable import Variable
from service.grouting import catalogue as grouting
from service.models.model import Model
from service.reports.writers import Columns, to_csv, to_xlsx


class Template(NamedTuple):
    task: str
    purpose: str
    variables: tuple[Variable, ...]


def _named(*names: str) -> tuple[Variable, ...]:
    return tuple(concrete.CATALOGUE[name] for name in names)


_MIX = _named("cement_kg_m3", "water_kg_m3", "bentonite_kg_m3", "sand_kg_m3", "gravel_kg_m3")
_LIMITS = _named("spec_min_mpa", "spec_max_mpa")
_AGE, _BATCH, _MIX_ID = concrete.AGE, concrete.BATCH, concrete.MIX_ID

TEMPLATES = {
    "mixes": Template(
        "strength",
        "mixes to predict",
        (_BATCH, *_MIX, _AGE, concrete.BREAK_AGE, concrete.BREAK_STRENGTH, *_LIMITS),
    ),
    "trials": Template(
        "strength", "trial mixes' results to train on", (_MIX_ID, *_MIX, _AGE, *concrete.PROPERTIES)
    ),
    "register": Template(
        "strength",
        "production results to review",
        (
            _BATCH,
            concrete.CAST_DATE,
            _MIX_ID,
            *_MIX,
            _AGE,
            concrete.STRENGTH,
            *_LIMITS,
            concrete.SPEC_AGE,
        ),
    ),
    "soils": Template(
        "groutability", "soils to predict", (grouting.CATALOGUE["reference"], *grouting.REQUESTED)
    ),
    "injections": Template(
        "groutability",
        "injection trials to train on",
        (grouting.CATALOGUE["reference"], *grouting.REQUESTED, grouting.OUTCOME),
    ),
}


def blank(kind: str, model: Model, is_workbook: bool) -> bytes:
    """With any further ingredient or factor of a site's model. A workbook explains each column."""
    variables = list(TEMPLATES[kind].variables)
    own = model.card.inputs if model.card.basis == "site_data" else ()
    further = [
        v
        for v in own
        if v.role in ("ingredient", "factor") and v.name not in {u.name for u in variables}
    ]
    after_the_mix = variables.index(_AGE) if _AGE in variables else len(variables)
    variables[after_the_mix:after_the_mix] = further
    columns: Columns = [(variable.name, []) for variable in variables]
    if not is_workbook:
        return to_csv(columns)
    explained: Columns = [
        ("Column", [variable.name for variable in variables]),
        ("Meaning", [v.label if v.is_text else v.description for v in variables]),
    ]
    return to_xlsx(columns, after={"Columns": explained}, title=kind.capitalize())
