"""A specification put on the rows of a prediction, as their limits and their terms."""

import numpy as np

from service.concrete import catalogue
from service.concrete.catalogue import MIX_ID, PROPERTIES, Property
from service.concrete.specification import Specification, Window
from service.core.arrays import Floats, Ints
from service.core.rows import Rows

# Each makes a key of `Rows.terms` with `Property.column`.
AGE_TERM, TOLERANCE_TERM, LAXER_TERM = "spec_age", "age_tolerance", "laxer"


def impose(specification: Specification, rows: Rows, which: Ints | None = None) -> None:
    """Give these rows, or all, the specification's limits. A row's own limits and age hold."""
    which = np.arange(len(rows)) if which is None else which
    names = specification.limit_names()
    _add_columns(rows, names)
    for measured in PROPERTIES:
        if not names.isdisjoint(map(measured.column, ("spec_min", "spec_max"))):
            _impose_limits(specification, measured, rows, which)
        for term, value in (
            (AGE_TERM, specification.age_of(measured)),
            (TOLERANCE_TERM, specification.age_tolerance(measured)),
        ):
            if value is not None:
                _term(rows, measured.column(term))[which] = value


def _impose_limits(spec: Specification, measured: Property, rows: Rows, which: Ints) -> None:
    ends = measured.column("spec_min"), measured.column("spec_max")
    _add_columns(rows, set(ends))
    own = ([None if x != x else x for x in rows[end][which].tolist()] for end in ends)
    mixes = rows.labels[MIX_ID.name][which] if MIX_ID.name in rows.labels else [""] * len(which)
    cases = list(zip(mixes, *own, strict=True))
    held = {}
    for mix_id, least, most in set(cases):
        specified = spec.window_of_mix(measured, mix_id)
        window = Window(least, most).over(specified)
        held[mix_id, least, most] = *window, window.is_laxer_than(specified)
    columns = rows[ends[0]], rows[ends[1]], _term(rows, measured.column(LAXER_TERM))
    table = np.array([held[case] for case in cases], dtype=float).reshape(-1, len(columns))
    for column, values in zip(columns, table.T, strict=True):
        column[which] = values


def _add_columns(rows: Rows, names: set[str]) -> None:
    if not names <= rows.layout.index.keys():
        columns = dict(zip(rows.layout.names, rows.values, strict=True))
        wider = Rows.of(catalogue.layout({*columns, *names}), columns, len(rows))
        rows.layout, rows.values = wider.layout, wider.values


def _term(rows: Rows, name: str) -> Floats:
    if name not in rows.terms:
        rows.terms[name] = np.full(len(rows), np.nan)
    return rows.terms[name]
