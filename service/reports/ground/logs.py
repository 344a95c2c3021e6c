"""A borehole's log as the report lists it: its layers and its samples, from the top down."""

from math import inf
from typing import NamedTuple

from service.grouting.investigation import Borehole, Layer, Sample

_MOST_LAYERS = 100  # of one borehole


class Log(NamedTuple):
    location: str | None
    lines: list[Layer | Sample]
    layers: list[Layer]
    samples: list[Sample]
    depth_m: float  # of its drawing
    layers_left_out: int


def logs(boreholes: list[Borehole], most_samples: int) -> list[Log]:
    """The boreholes in order, until this many samples have been listed."""
    listed = []
    for hole in boreholes:
        samples, layers = hole["samples"][:most_samples], hole["layers"][:_MOST_LAYERS]
        if not samples:
            break
        most_samples -= len(samples)
        by_depth: list[tuple[float, Layer | Sample]] = [(one["top_m"], one) for one in layers]
        by_depth += [(inf if one["depth_m"] is None else one["depth_m"], one) for one in samples]
        lines = [line for _, line in sorted(by_depth, key=lambda pair: pair[0])]
        depths = [*(one["base_m"] for one in layers), *(one["depth_m"] or 0 for one in samples)]
        left_out = len(hole["layers"]) - len(layers)
        listed.append(Log(hole["location"], lines, layers, samples, max(depths), left_out))
    return listed
