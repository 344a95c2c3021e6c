"""Labelling and summarising groups of rows, on whole columns."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from service.core.arrays import Floats, Ints, Mask


def numbered(keys: Iterable[Hashable]) -> Ints:
    """A label from 0 for each distinct key, in order of first appearance."""
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(key, len(seen)) for key in keys], dtype=np.intp)


def group_by(*columns: NDArray[Any]) -> Ints:
    """A label from 0 for each distinct combination, in sorted order. Blanks are equal."""
    keys = np.nan_to_num(np.array(columns, dtype=float), nan=-np.inf)
    order = np.lexsort(keys[::-1])
    labels = np.zeros(len(order), dtype=np.intp)
    labels[order[1:]] = (keys[:, order[1:]] != keys[:, order[:-1]]).any(axis=0).cumsum()
    return labels


def firsts(labels: Ints) -> Ints:
    """The first position of each label."""
    return np.unique(labels, return_index=True)[1]


def members(labels: Ints) -> list[Ints]:
    """The positions that hold each label, in order."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(order) else []


def any_in_group(where: Mask, labels: Ints) -> Mask:
    """For each position, whether `where` holds anywhere in its group."""
    return np.isin(labels, labels[where])


def means(values: Floats, labels: Ints) -> Floats:
    return np.bincount(labels, values) / np.bincount(labels)


def medians(values: Floats, labels: Ints) -> Floats:
    ranked, count = values[np.lexsort((values, labels))], np.bincount(labels)
    first = count.cumsum() - count
    return (ranked[first + (count - 1) // 2] + ranked[first + count // 2]) / 2
