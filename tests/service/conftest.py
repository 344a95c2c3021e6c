import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from fastapi.testclient import TestClient

from service.api.app import create_app
from service.cli import main
from service.tasks import open_store

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture(scope="session")
def plant(examples):
    """The script behind the example files, whose law the models never see."""
    return SimpleNamespace(**runpy.run_path(str(examples / "simulate.py")))


@pytest.fixture(scope="session")
def simulation():
    return SimpleNamespace(**runpy.run_path(str(ROOT / "benchmarks/review_simulation.py")))


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    def train(file, *options):
        folder = tmp_path_factory.mktemp("models")
        assert main(["train", "strength", str(file), "--models", str(folder), *options]) == 0
        model = open_store(folder).active("strength")
        return SimpleNamespace(folder=folder, model=model, client=TestClient(create_app(folder)))

    return train


@pytest.fixture(scope="session")
def site(trained, examples):
    """The service after training on the example trial mixes."""
    return trained(examples / "trial_mixes.csv")


@pytest.fixture(scope="session")
def with_known_law():
    """The service of a trained folder, with a law in place of what was fitted.

    A fit differs a little between machines and between versions of the trainer. The domain does
    not, and is kept. So a test on this model has one right answer, which it can work out itself.
    `law(rows)` gives each property's mean and deviation, on its scale.
    """

    def serve(folder, law, correlation=None):
        app = create_app(folder)
        model = app.state.groutwall.models.get("strength")
        fitted = model.predictor.estimate

        def estimate(rows, answers=None):
            estimates = fitted(rows, answers)
            for name, (mean, sd) in law(rows).items():
                estimates[name].mean[:], estimates[name].sd[:] = mean, sd
            return estimates

        model.predictor.estimate = estimate
        model.card.parameters["error_correlation"] = correlation or {}
        return SimpleNamespace(model=model, client=TestClient(app))

    return serve


@pytest.fixture(scope="session")
def known(with_known_law, site, plant):
    """`site`, if it knew the plant's own mean strength and scatter. It does not follow breaks."""
    sd = np.hypot(plant.BATCH_SD, plant.TEST_SD)
    return with_known_law(
        site.folder,
        lambda rows: {"strength_mpa": (np.log(plant.true_mpa(rows, rows["age_days"])), sd)},
    )
