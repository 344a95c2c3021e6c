"""The groutability task, as the registry holds it."""

from service.grouting import case, catalogue
from service.grouting.fitness import fitness
from service.grouting.predictor import GroutabilityPredictor
from service.grouting.results import results
from service.models.task import Task

GROUTABILITY = Task(
    name="groutability",
    catalogue=catalogue.CATALOGUE,
    outcome=catalogue.OUTCOME,
    schema=case.Case,
    variable=case.LAYOUT.variables.get,
    layout=lambda names: case.LAYOUT,
    missing=case.missing,
    from_columns=case.from_columns,
    check=case.check,
    predictor=GroutabilityPredictor,
    results=results,
    fitness=fitness,
)
