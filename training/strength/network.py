"""A network with one hidden layer of tanh units, trained by Levenberg-Marquardt.

The method is that of Hagan and Menhaj (1994), as the paper uses it. scikit-learn does not offer it.
"""

from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from sklearn.utils.extmath import randomized_svd

from service.core.arrays import Floats, Mask

PAPER_SIZES = (3, 7, 14, 15, 25, 43)  # the paper chose 14, 15 and 43
_PAPER_EPOCHS, _MAX_FAIL, _PAPER_RESTARTS = 2000, 3, 3  # it stops after three failures to improve
# Marquardt's (1963) schedule, with the usual settings: tenfold steps between these limits.
_FIRST_DAMPING, _MIN_DAMPING, _MAX_DAMPING = 1e-3, 1e-12, 1e10
_EXACT_FIT = 1e-7
_MOST_INPUTS = 16  # a step costs the cube of the weights, so many levels must not mean many inputs


def _affine(values: Floats) -> Floats:
    """With a first column of ones, for the biases."""
    return np.concatenate([np.ones((len(values), 1)), values], axis=1)


def leading_directions(inputs: Floats) -> Floats:
    """A matrix that leaves few inputs as they are, and takes many to their principal components."""
    if inputs.shape[1] <= _MOST_INPUTS:
        return np.eye(inputs.shape[1])
    return randomized_svd(inputs - inputs.mean(axis=0), _MOST_INPUTS, random_state=0)[2].T


class Network(NamedTuple):
    hidden: Floats  # its first line holds the biases
    output: Floats  # its first number is the bias

    def predict(self, inputs: Floats) -> Floats:
        return np.tanh(inputs @ self.hidden[1:] + self.hidden[0]) @ self.output[1:] + self.output[0]

    def jacobian(self, inputs: Floats) -> Floats:
        units = np.tanh(inputs @ self.hidden[1:] + self.hidden[0])
        back = _affine(inputs)[:, :, None] * (self.output[1:] * (1 - units**2))[:, None]
        return np.concatenate([back.reshape(len(inputs), -1), _affine(units)], axis=1)

    @classmethod
    def of(cls, flat: Floats, size: int) -> "Network":
        return cls(flat[: -size - 1].reshape(-1, size), flat[-size - 1 :])


def epochs(
    inputs: Floats, target: Floats, size: int, decay: float, rng: np.random.Generator
) -> Iterator[Network]:
    """The network at a random start, and after every step that lowers its penalised error."""
    lines = inputs.shape[1] + 1
    # The first weights put each unit where tanh bends, and leave the output near zero.
    flat = np.r_[rng.normal(0, 1.5 / np.sqrt(lines), lines * size), rng.normal(0, 0.1, size + 1)]

    def loss(weights: Floats) -> float:
        errors = Network.of(weights, size).predict(inputs) - target
        return float(errors @ errors + decay * weights @ weights)

    damping, lowest, identity = _FIRST_DAMPING, loss(flat), np.eye(len(flat))
    while damping < _MAX_DAMPING and lowest > _EXACT_FIT:
        yield (network := Network.of(flat, size))
        jacobian = network.jacobian(inputs)
        curvature = jacobian.T @ jacobian
        downhill = jacobian.T @ (target - network.predict(inputs)) - decay * flat
        while damping < _MAX_DAMPING:
            _, step, singular = lapack.dposv(curvature + (damping + decay) * identity, downhill)
            if not singular and (value := loss(flat + step)) < lowest * (1 - 1e-9):
                flat, lowest, damping = flat + step, value, max(damping / 10, _MIN_DAMPING)
                break
            damping *= 10
    yield Network.of(flat, size)


def early_stopped(
    inputs: Floats, target: Floats, checking: Mask, rng: np.random.Generator
) -> Network:
    """The paper's recipe: of all sizes and restarts, the best on the checking rows."""
    candidates = []
    for size, _ in product(PAPER_SIZES, range(_PAPER_RESTARTS)):
        seen: list[tuple[float, Network]] = []
        training = epochs(inputs[~checking], target[~checking], size, 0, rng)
        for network in islice(training, _PAPER_EPOCHS):
            errors = network.predict(inputs[checking]) - target[checking]
            seen.append((float(errors @ errors), network))
            best = min(range(len(seen)), key=lambda epoch: seen[epoch][0])
            if len(seen) - best > _MAX_FAIL:
                break
        candidates.append(seen[best])
    return min(candidates, key=lambda candidate: candidate[0])[1]
