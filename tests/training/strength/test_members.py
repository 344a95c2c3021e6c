import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.svm import SVR

from training.strength.members import at_knots
from training.strength.network import Network, epochs


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_networks_jacobian_matches_finite_differences(rng):
    inputs, flat = rng.normal(size=(9, 3)), rng.normal(size=4 * 4 + 5)
    numeric = approx_fprime(flat, lambda moved: Network.of(moved, 4).predict(inputs))
    assert Network.of(flat, 4).jacobian(inputs) == pytest.approx(numeric, abs=1e-6)


def test_levenberg_marquardt_recovers_a_known_network(rng):
    inputs = rng.uniform(-1, 1, (80, 2))
    target = 0.3 + np.tanh(inputs @ [[1.5, -0.5], [0.5, 2]] + [0.2, -0.4]) @ [1, -0.7]
    networks = epochs(inputs, target, 3, 0, rng)
    errors = [np.square(network.predict(inputs) - target).sum() for network in networks]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 1e-6
    assert len(errors) < 200


def test_the_svr_at_its_knots_is_scikit_learns(rng):
    widths, knots = np.array([2.0, 0.5]), np.array([-1.0, 0.1, 1.0])
    mixes, new = rng.normal(size=(2, 12, 2))
    inputs = np.column_stack([mixes.repeat(3, axis=0) / widths, np.tile([-1, 0, 1], 12)])
    svr = SVR(C=100, gamma=0.7, epsilon=0.01).fit(inputs, rng.normal(size=36))
    units, readout = at_knots(svr, slice(0, 2), widths, knots, 1e-7, 512)
    expected = svr.predict(np.column_stack([new.repeat(3, axis=0) / widths, np.tile(knots, 12)]))
    assert len(readout) == 12
    assert (units(new) @ readout + svr.intercept_).ravel() == pytest.approx(expected, abs=1e-6)
