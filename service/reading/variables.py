"""A suggested layout, applied for one purpose: from its pages to each record's variables."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from service.concrete.catalogue import AGE, PROPERTIES
from service.core.arrays import Floats, Texts
from service.core.errors import InputError
from service.models.card import ROWS_FILE
from service.reading import lookup
from service.reading.apply.records import Records, apply
from service.reading.derive import derive
from service.reading.derive.specimens import SPECIMEN, described
from service.reading.derive.values import Values
from service.reading.grading import sheets
from service.reading.layout import LABEL
from service.reading.roles import DATES, READING, RESULT_AGE
from service.reading.suggest.brief import Brief
from service.reading.suggest.completion import Suggestion

_MOULD_TOLERANCE = 0.05  # a measured or converted size, against the nominal one


def for_purpose(found: Suggestion, brief: Brief) -> Suggestion:
    """A prediction only carries along what it has no use for, and asks nothing about it."""
    layout = found.layout
    if brief.purpose != "predict" or not brief.is_concrete:
        return found
    given = {*layout.roles(), *brief.supplied}
    has_results = any(brief.variable(role).role == "result" for role in layout.roles())
    unwanted = set(_unwanted_properties(given, brief))
    if not {*DATES} <= given or (AGE.name in given and not has_results):
        unwanted |= {*DATES}
    roles = dict.fromkeys(unwanted, LABEL)
    if has_results and any(fixed.role == AGE.name for fixed in layout.fixed):
        roles[AGE.name] = RESULT_AGE.name  # the question is about another age than the results'
    changed = {column.heading for column in layout.columns if column.role in unwanted}
    columns = (c.model_copy(update={"role": roles.get(c.role, c.role)}) for c in layout.columns)
    return replace(
        found,
        layout=layout.model_copy(update={"columns": tuple(columns)}),
        questions=[question for question in found.questions if question.heading not in changed],
    )


def _unwanted_properties(given: Collection[str], brief: Brief) -> list[str]:
    """Those with no limit to meet, and that the model does not predict."""
    modelled = brief.model.card.properties if brief.model else ()
    return [
        measured.name
        for measured in PROPERTIES[1:]
        if measured.name not in modelled
        and not any(measured.column(end) in given for end in ("spec_min", "spec_max"))
    ]


def values_of(records: Records, found: Suggestion, brief: Brief) -> Values:
    if not len(records):
        raise InputError("the file has a header but no rows")
    if records.of(READING.name):
        records = sheets.samples(records)
    # A table of means and deviations reports the mean, but acceptance needs each specimen.
    has_deviations = any(column.spec.statistic == "deviation" for column in records.columns)
    values = derive(records, means_first=brief.purpose == "train" and has_deviations)
    if brief.is_concrete:
        if brief.purpose == "predict":  # a result of another age than that asked is only a break
            values.faults = [fault for fault in values.faults if fault.code != "age_contradicted"]
        if lookup.is_needed(values):
            _look_up_mixes(values, found, brief)
        _name_specimens(values, brief)
    return values


def _look_up_mixes(values: Values, found: Suggestion, brief: Brief) -> None:
    if found.mixes and found.layout.mixes:
        source = f'tab "{found.layout.mixes.tab}"'
        mixes = derive(apply([found.mixes], found.layout.mixes, brief.task))
        for rows, _, heading, msg, _ in mixes.faults:  # each of its rows stands for many
            raise InputError(f"{source}, {mixes.records.table.place(rows[0])}: {heading}: {msg}")
        unknown = lookup.fill(values, mixes.numbers, mixes.labels | mixes.levels)
    elif brief.model and ROWS_FILE in brief.model.files:
        source, stored = f"the rows of model {brief.model.id}", brief.model.records
        unknown = lookup.fill(values, stored.numbers, stored.texts)
    else:
        return
    if not unknown.all():
        values.remarks.append(f"The weights of each mix were taken from {source}.")
    if brief.purpose != "review":  # acceptance needs no weights
        msg = f"names no mix, or more than one, in {source}"
        values.refuse(unknown, values.records.of("mix_id")[0], msg, "unknown_mix")


def _name_specimens(values: Values, brief: Brief) -> None:
    """Shapes that differ, or that the model tells apart, are a factor, in the model's words."""
    assert values.shapes
    shapes, widths = values.shapes
    model = brief.inputs.get(SPECIMEN) if brief.purpose != "train" else None
    known = model.levels or () if model else ()
    is_core = shapes == "core"
    if SPECIMEN in values.levels:
        stated = values.levels[SPECIMEN]
        values.levels[SPECIMEN] = np.where(is_core & (stated == ""), "core", stated)
    elif any(shapes) and (known or is_core.any() or len(set(shapes) - {""}) > 1):
        values.levels[SPECIMEN] = _levels(shapes, widths, known)


def _levels(shapes: Texts, widths: Floats, known: Collection[str]) -> Texts:
    def level(shape: str, width: float) -> str:
        alike = [name for name in known if shape and described(name).shape == shape]
        fitting = [
            n for n in alike if not abs(described(n).width - width) > _MOULD_TOLERANCE * width > 0
        ]
        if len(fitting) == 1:
            return fitting[0]
        return f"{width:.0f} mm {shape}" if alike and width else shape

    kinds = list(zip(shapes.tolist(), np.nan_to_num(widths).tolist(), strict=True))
    levels = {kind: level(*kind) for kind in set(kinds)}
    return np.array([levels[kind] for kind in kinds], dtype=object)
