"""The strength task, as the registry holds it."""

from service.concrete import catalogue, mix, request
from service.concrete.fitness import fitness
from service.concrete.predictor import ConcretePredictor
from service.concrete.results import results
from service.core.variable import Variable
from service.models.task import Task


def _numeric_variable(name: str) -> Variable | None:
    declared = catalogue.variable(name) if catalogue.OWN_NAME.fullmatch(name) else None
    return declared if declared and not declared.is_text else None


STRENGTH = Task(
    name="strength",
    catalogue=catalogue.CATALOGUE,
    outcome=catalogue.STRENGTH,
    schema=request.StrengthRequest,
    variable=_numeric_variable,
    layout=catalogue.layout,
    missing=mix.missing,
    from_columns=request.from_columns,
    check=mix.check,
    predictor=ConcretePredictor,
    results=results,
    fitness=fitness,
)
