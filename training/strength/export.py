"""One property's ensemble and region as an ONNX graph.

Each step repeats a function of the fitted model, which its docstring names. Packaging fails unless
the graph reproduces that model. skl2onnx converts the networks. It cannot convert the kernels: its
double-precision SVR does not load in onnxruntime, and single precision fails that check.
"""

from functools import cache

import numpy as np
from skl2onnx import to_onnx
from sklearn.neural_network import MLPRegressor

from service.concrete.regressor import OUTPUTS
from service.core.arrays import Floats
from training.strength.ageing import KNOTS
from training.strength.ensemble import Ensemble
from training.strength.features import Features, Levels
from training.strength.graph import OPSET, Graph
from training.strength.region import CONTESTED_DISTANCE, Region
from training.strength.surface import KernelUnits, Surface, TanhUnits


def export(ensemble: Ensemble, factors: Floats, region: Region) -> bytes:
    g = Graph(input_count=len(ensemble.features.sums))
    features = _features(g, ensemble.features)
    terms, age = _trend_terms(g, ensemble.features, features), _Interpolation(g, ensemble)
    kernels = cache(lambda units: _kernels(g, units, g.span(features, units.columns)))

    def steps_of(surface: Surface) -> str:
        """`Surface.__call__`, as the value at the anchor age and then each rise with age."""
        total = g.affine(age.steps @ surface.trend.T, terms)
        for units, readout in surface.readouts.items():
            if isinstance(units, TanhUnits):
                total = g("Add", total, _network(g, units, readout @ age.steps.T, features))
            else:
                total = g.affine(age.steps @ readout.T, kernels(units), total)
        return total

    steps = [steps_of(member.surface) for member in ensemble.members.values()]
    blend = g.affine(np.kron(ensemble.weights, np.eye(len(age.steps))), g.stack(*steps))
    if ensemble.never_falls:
        blend = g("Max", blend, np.r_[-np.inf, np.zeros(len(age.steps) - 1)][:, None])
    estimates = _on_scale(g, ensemble, g.stack(*map(age.interpolate, (blend, *steps))))
    mean, each = g.lines(estimates, 0), g.lines(estimates, np.arange(len(steps)) + 1)
    variances = _variances(g, ensemble, terms, kernels(ensemble.units), age, mean)
    sd = g("Sqrt", g.affine(ensemble.transform.spread**2 * factors, variances))
    return g.finish(g.stack(mean, sd, _distance(g, region), each), len(OUTPUTS) + len(steps))


def _with_levels(g: Graph, numbers: str, levels: Levels) -> str:
    """These lines, and then `Levels.__call__`."""
    if not len(levels.column):
        return numbers
    marks = g("Equal", g.lines(g.inputs, levels.column), levels.number[:, None])
    return g.stack(numbers, g.as_numbers(marks))


def _features(g: Graph, features: Features) -> str:
    """`Features.__call__`."""
    logs = g("Log", g.affine(features.sums.T, g.inputs, features.offsets))
    plain = g.affine(features.of_inputs.T, g.inputs, -features.centre)
    return _with_levels(g, g.affine(features.of_logs.T, logs, plain), features.levels)


def _trend_terms(g: Graph, features: Features, values: str) -> str:
    """`Features.trend_terms`. Its term 1 is made as a bump of endless width."""
    columns = np.r_[0, features.bump_column]
    steepness = np.r_[0, 1 / features.bump_width][:, None]
    gaps = g("Sub", g.lines(values, columns), np.r_[0, features.bump_centre][:, None])
    bumps = g("Exp", g("Mul", g("Mul", gaps, gaps), -(steepness**2)))
    first = len(columns)  # of the features, when they are stacked beneath the bumps
    order = np.r_[0, first + np.r_[features.law], 1:first, first + np.r_[features.marks]]
    return g.lines(g.stack(bumps, values), order)


def _network(g: Graph, units: TanhUnits, readout: Floats, features: str) -> str:
    """`TanhUnits.__call__` and its readout, as the scikit-learn network of the same weights."""
    network = MLPRegressor(activation="tanh")
    network.coefs_ = [units.weights, readout]
    network.intercepts_ = [units.biases, np.zeros(readout.shape[1])]
    network.n_layers_, network.out_activation_ = 3, "identity"
    converted = to_onnx(network, np.zeros((1, len(units.weights))), target_opset=OPSET)
    return g.embed(converted, g.span(features, units.columns), readout.shape[1])


def _kernels(g: Graph, units: KernelUnits, points: str) -> str:
    """`KernelUnits.at`."""
    squared = _squared_distances(g, points, units.centres, units.lengths)
    if units.kind == "gauss":
        return g("Exp", g("Neg", squared))
    return g("Div", 1.0, g("Add", squared, 1.0))


def _squared_distances(g: Graph, points: str, centres: Floats, lengths: Floats) -> str:
    """|point - centre|^2 = |centre|^2 - 2 centre . point + |point|^2, a line for each centre."""
    weights = np.column_stack([-2 * centres / lengths**2, np.ones(len(centres))])
    squares = g.affine(lengths**-2, g("Mul", points, points))
    return g.affine(weights, g.stack(points, squares), centres**2 @ lengths**-2)


class _Interpolation:
    """`knot_weights`, in a form in which rises can be told from falls.

    A value is that at the anchor, plus the rise over each span between knots, times the share of
    that span that lies between the anchor and the age asked for. A share is negative for a span
    before the anchor.
    """

    def __init__(self, g: Graph, ensemble: Ensemble) -> None:
        self._g, at_knots = g, np.eye(len(KNOTS))
        # From values at the knots to the value at the anchor and the rises.
        self.steps = np.vstack([at_knots[ensemble.anchor], np.diff(at_knots, axis=0)])
        if not ensemble.measured.ages:
            self.steps = self.steps[:1]
        starts, widths = np.log(KNOTS[:-1]), np.diff(np.log(KNOTS))
        slopes, offsets = np.r_[0, 1 / widths], np.r_[1, -starts / widths]
        before_anchor = np.r_[0, np.arange(len(widths)) < ensemble.anchor].astype(float)
        count = len(self.steps)
        log_age = g("Log", g.lines(g.inputs, ensemble.age_column))
        passed = g("Clip", g.affine(slopes[:count, None], log_age, offsets[:count]), 0.0, 1.0)
        self.shares = g("Sub", passed, before_anchor[:count, None])

    def interpolate(self, steps: str) -> str:
        return self._g.affine(np.ones(len(self.steps)), self._g("Mul", steps, self.shares))


def _on_scale(g: Graph, ensemble: Ensemble, fitted: str) -> str:
    """`Transform.inverse`."""
    power, centre, spread = ensemble.transform
    if not power:
        return g("Add", g("Mul", fitted, float(spread)), centre)
    least = np.exp(power * (ensemble.floor - centre))
    base = g("Max", g("Add", g("Mul", fitted, float(power * spread)), 1.0), least)
    return g("Add", g("Mul", g("Log", base), 1 / power), centre)


def _variances(
    g: Graph, ensemble: Ensemble, terms: str, units: str, age: _Interpolation, mean: str
) -> str:
    """The last part of `Ensemble.predict`."""
    basis = g.stack(terms, g.affine(ensemble.explained, g.stack(terms, units)))
    signs = np.r_[ensemble.prior_variance, -np.ones(len(ensemble.explained))]
    at_anchor = g("Relu", g.affine(signs, g("Mul", basis, basis)))
    by_age = g.affine(ensemble.variances_by_knot @ age.steps.T, age.shares)
    above = g("Clip", g("Sub", mean, ensemble.transform.centre), *ensemble.limits)
    sizes = g("Exp", g.affine(ensemble.exponents[:, None], above))
    return g("Mul", g.affine([[1], [0]], at_anchor, by_age), sizes)


def _distance(g: Graph, region: Region) -> str:
    """`Region.distance`."""
    space = region.space
    encoded = _with_levels(g, g.lines(g.inputs, space.numbers), space.levels)
    scaled = g("Div", g("Sub", encoded, space.origin[:, None]), space.least_sd[:, None])
    along = g.affine(space.directions, scaled)
    points = g.affine(-space.directions.T * space.shrinkage, along, scaled)

    def to_nearest(centres: Floats) -> str:
        squared = _squared_distances(g, points, centres, np.full(centres.shape[1], region.unit))
        # Rounding can take a square of zero just below it.
        return g("Sqrt", g("Relu", g("ReduceMin", squared, [0])))

    nearest = to_nearest(region.centres)
    if not len(region.contested):
        return nearest
    is_contested = g.as_numbers(g("Less", to_nearest(region.contested), nearest))
    return g("Max", nearest, g("Mul", is_contested, float(CONTESTED_DISTANCE)))
