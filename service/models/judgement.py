"""Whether a model is fit to be made active. The command, the jobs and the page all show this.

The rules that hold for every task are here. Each task adds its own, as `Task.fitness`.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np
from typing_extensions import TypedDict

from service.core.answers import Note
from service.models.stored_tables import is_given

if TYPE_CHECKING:
    from service.models.model import Model

_ADD_ADVICE = "To keep what the active model knows, train again with --add."


class Comparison(TypedDict):
    """The errors of a model and of the active one, on the same results.

    `new_results` are those that the active model never saw, and `earlier_results` are its own.
    """

    code: Literal["new_results", "earlier_results"]
    message: str
    name: str
    results: int
    error: float
    active_error: float
    unit: str


class Standing(TypedDict):
    """How far a model can be relied on, whichever model is active.

    `doubts` are the objections and cautions that its own held-out results give. Any one makes it
    `doubtful`, as does a lack of measured rows. It is `poor` with no skill or a poor error.
    """

    code: Literal["sound", "doubtful", "poor", "simulated"]
    doubts: list[Note]


@dataclass
class Judgement:
    """An objection is a reason why the site would be worse off with this model than with the one
    that it was judged `against`. A caution holds nothing back, but should be read first.
    `add_advised` says that adding its file to that model's rows would meet an objection.
    """

    against: str | None = None
    objections: list[Note] = field(default_factory=list)
    cautions: list[Note] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    add_advised: bool = False

    def add_objection(self, code: str, message: str, add_advised: bool = False) -> None:
        self.objections.append({"code": code, "message": message})
        self.add_advised |= add_advised

    def add_caution(self, code: str, message: str) -> None:
        self.cautions.append({"code": code, "message": message})

    def lines(self) -> list[str]:
        """In words, for a terminal or a report."""
        return [
            *(comparison["message"] for comparison in self.comparisons),
            *(f"Caution: {caution['message']}" for caution in self.cautions),
            *(f"Objection: {objection['message']}" for objection in self.objections),
            *([_ADD_ADVICE] if self.add_advised else []),
        ]


def judge(model: "Model", active: "Model | None") -> Judgement:
    """`active` is None where the active model is damaged, so that there is nothing to lose."""
    judgement = Judgement(active.id if active else None)
    card = model.card
    if card.basis != "site_data":
        judgement.add_caution("not_measured", "This model was never tested on this site's results.")
    elif card.training_data.simulated:
        message = "This model was trained on simulated rows, and says nothing about your site."
        judgement.add_caution("simulated_data", message)

    rival = active if active and active.id != model.id else None
    if rival and rival.card.measured_rows and not card.measured_rows:
        judgement.add_objection(
            "replaces_measurements",
            f"This model rests on no measured rows, and would replace one that does, {rival.id}.",
        )
        rival = None
    elif rival and card.measured_rows and _is_simulated(rival):
        rival = None  # any measurements are worth more than a simulation
    if card.basis == "site_data":
        model.task.fitness(judgement, model, rival)
        if rival:
            _note_dropped_results(judgement, model, rival)
    return judgement


def standing(model: "Model") -> Standing:
    if model.card.basis != "site_data":
        return Standing(code="doubtful", doubts=[])
    alone = Judgement()
    model.task.fitness(alone, model, None)
    doubts = alone.objections + alone.cautions
    if _is_simulated(model):
        return Standing(code="simulated", doubts=doubts)
    if alone.objections or any(doubt["code"] == "poor_error" for doubt in doubts):
        return Standing(code="poor", doubts=doubts)
    return Standing(code="doubtful" if doubts else "sound", doubts=doubts)


def _is_simulated(model: "Model") -> bool:
    return model.card.basis == "site_data" and model.card.training_data.simulated


def _note_dropped_results(judgement: Judgement, model: "Model", active: "Model") -> None:
    added_to = model.card.training_data.added_to
    if added_to == active.id or not model.records.size:
        return  # it has them all, but for those that the user chose to replace; or cannot tell
    if not (dropped := _rows_missing(active, model)):
        return
    lacks = f"lacks results in {dropped} of the {active.records.size} rows of {active.id}"
    if added_to and _rows_missing(model, active):  # each has results of its own: not a rollback
        judgement.add_objection(
            "active_model_changed",
            f"The active model has changed: this one was added to {added_to}, and {lacks}.",
            add_advised=True,
        )
    else:
        judgement.add_caution("drops_results", f"This model {lacks}.")


def _rows_missing(model: "Model", other: "Model") -> int:
    """How many of a model's rows have a result that the other model does not keep."""
    records, results = model.records, model.task.result_names
    missing = np.zeros(records.size, dtype=bool)
    for name in results & records.columns.keys():
        not_found = records.find_in(other.records, name, results) < 0
        missing |= is_given(records.columns[name]) & not_found
    return int(missing.sum())
