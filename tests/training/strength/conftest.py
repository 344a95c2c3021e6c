import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from benchmarks.simulated_sites import INPUTS, Site
from service.concrete import mix
from service.concrete.catalogue import STRENGTH
from service.core.rows import Points
from service.models.card import Source
from service.models.package import package
from training.dataset import Dataset
from training.job import Job, Recipe
from training.strength.programme import Programme
from training.strength.train import train


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def dataset():
    """Simulated rows, as if they stood from line 2 of a sheet, with any further columns."""

    def make(rows, mpa, unused=None, **more):
        columns = dict(zip(INPUTS, rows.T, strict=True)) | {"strength_mpa": mpa}
        columns |= {name: np.asarray(cells) for name, cells in more.items()}
        texts = {n: c.astype(object) for n, c in columns.items() if c.dtype.kind == "U"}
        numbers = {n: c.astype(float) for n, c in columns.items() if n not in texts}
        places = np.array([f"row {line + 2}" for line in range(len(mpa))], dtype=object)
        return Dataset(numbers, texts, places, unused or {})

    return make


@pytest.fixture(scope="session")
def strengths(dataset):
    return lambda *given, **more: Programme.of(dataset(*given, **more)).results(STRENGTH)


@pytest.fixture(scope="session")
def fit(dataset):
    """Gives the model, and what `train` handed back."""

    def run(rows, mpa, **given):
        recipe = Recipe(**{name: given.pop(name) for name in Recipe._fields if name in given})
        data = dataset(rows, mpa, **given)
        trained = train(Job(data, recipe))
        source = Source(sha256="0" * 64, rows=trained.rows_used, simulated=True)
        return package(trained.with_rows(data), "site_data", source), trained

    return run


@pytest.fixture(scope="session")
def ask():
    """The served columns. `given` is one break for each row: its age and its strength."""

    def run(model, inputs, given=None, **more):
        rows = mix.rows_of(dict(zip(INPUTS, np.atleast_2d(inputs).T, strict=True)) | more)
        if given:
            age, mpa = (np.broadcast_to(part, len(rows)).astype(float) for part in given)
            rows.points = Points(np.arange(len(rows)), age, mpa)
        return model.predictor.answer(rows, extrapolate=True).columns

    return run


@pytest.fixture(scope="session")
def trials():
    """A simulated trial programme of sixteen mixes, and results for sixty more."""
    site = Site(1)
    return site.cast(site.mixes(16)), site.cast(site.mixes(60))


@pytest.fixture(scope="session")
def default(fit, trials):
    return fit(*trials[0])


@pytest.fixture(scope="session")
def paper(fit, trials):
    return fit(*trials[0], method="paper")
