"""A design as a table, which `predict` reads, and which trains once its results are filled in."""

from collections.abc import Iterable
from typing import Any

from service.concrete.catalogue import AGE, MASS_SUFFIX, MIX_ID, PROPERTIES, PROPERTY, STRENGTH
from service.concrete.estimates import BAND
from service.concrete.predictor import STRENGTH_CONFORMITY, verdict_columns
from service.concrete.request import StrengthRequest, collect
from service.concrete.results import is_null
from service.concrete.specification import Spec
from service.core.labels import REFERENCE
from service.design.notes import WALL_PROPERTIES
from service.design.schema import Design, DesignRequest, Proposal
from service.models.model import Model


def design_sheet(
    model: Model, request: DesignRequest, answer: Design, trade_off: bool = False
) -> list[tuple[str, Any]]:
    """Headings and their cells: a row for each mix, and for each trial mix at each test age.

    When trials were asked for by number, the sheet has nothing else, so that it can go to the
    laboratory as it is. `trade_off` gives the mixes of the trade-off in place of the usual ones.
    """
    mixes = [] if request.trials else answer["mixes"]
    if trade_off:
        mixes = answer["trade_off"]
    lines = [(f"mix {n}", found, request.age_days) for n, found in enumerate(mixes, start=1)]
    lines += [
        (f"trial {n}", found, age)
        for n, found in enumerate(answer["trial_mixes"], start=1)
        for age in answer["test_ages_days"]
    ]
    references, proposals, ages = zip(*lines, strict=True) if lines else ((), (), ())

    def at_design_age(cells: list[Any]) -> list[Any]:
        """The limits, and so the chance, do not hold for an earlier or a later test."""
        return [c if age == request.age_days else None for c, age in zip(cells, ages, strict=True)]

    def repeated(cell: Any) -> list[Any]:
        return [cell] * len(lines)

    recipes = [_flat(found["mix"]) for found in proposals]
    limits = {"spec_min_mpa": None, "spec_max_mpa": None} | request.spec.columns()
    results = _to_be_tested(model, request) if answer["trial_mixes"] else []
    binding = [found["binding_limit"] for found in proposals]
    expected = {
        **{name: at_design_age(repeated(value)) for name, value in limits.items()},
        **_predictions(model, request, proposals, ages),
        "chance": at_design_age([found["chance"] for found in proposals]),
        "binding_limit": at_design_age([b and f"{b['end']} {b['name']}" for b in binding]),
        "cost_per_m3": [found["cost_per_m3"] for found in proposals],
    }
    if not mixes:  # on a sheet for the laboratory, every blank column is one to fill in
        expected = {name: cells for name, cells in expected.items() if not _is_blank(cells)}
    return [
        (REFERENCE.name, references),
        (MIX_ID.name, [found["mix_id"] for found in proposals]),
        *((name, [recipe[name] for recipe in recipes]) for name in next(iter(recipes), ())),
        (AGE.name, ages),
        *((name, repeated(None)) for name in results),
        *expected.items(),
        ("volume_m3", [found["volume_m3"] for found in proposals]),
        ("notes", repeated(" ".join(note["message"] for note in answer["notes"]))),
        ("basis", repeated(model.card.basis)),
        ("model_id", repeated(model.id)),
        ("groutwall_version", repeated(model.provenance["groutwall_version"])),
    ]


def _is_blank(cells: Iterable[object]) -> bool:
    return all(map(is_null, cells))


def _flat(mix: dict[str, Any]) -> dict[str, Any]:
    """The ingredients and then the factors, a site's own among them."""
    named = {name: value for name, value in mix.items() if name != "other"} | mix.get("other", {})
    return dict(sorted(named.items(), key=lambda field: not field[0].endswith(MASS_SUFFIX)))


def _to_be_tested(model: Model, request: DesignRequest) -> list[str]:
    wanted = {STRENGTH.name, *WALL_PROPERTIES, *model.card.properties, *(request.spec.limits or ())}
    return [measured.name for measured in PROPERTIES if measured.name in wanted]


def _predictions(
    model: Model, request: DesignRequest, proposals: tuple[Proposal, ...], ages: tuple[float, ...]
) -> dict[str, Any]:
    """What the model expects of each row, at that row's own age."""
    if not proposals:
        return {}
    limits = request.spec.model_dump(include=set(Spec.model_fields))
    asked = [
        StrengthRequest(
            **found["mix"], age_days=age, spec=limits if age == request.age_days else None
        )
        for found, age in zip(proposals, ages, strict=True)
    ]
    columns = model.predict(collect(asked)).columns
    names = [
        name
        for measured in (STRENGTH, *map(PROPERTY.__getitem__, model.card.properties))
        for name in (*map(measured.column, BAND), *reversed(verdict_columns(measured)))
    ]
    return {name: columns[name] for name in (*names, STRENGTH_CONFORMITY) if name in columns}
