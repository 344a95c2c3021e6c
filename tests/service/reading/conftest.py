from types import SimpleNamespace

import pytest

from service.core.variable import Variable
from service.models.stored_tables import Records


@pytest.fixture
def site_model():
    """All that the reader asks of a model, without the time that training takes."""

    def make(*inputs, columns=None, rows=None):
        card = SimpleNamespace(inputs=list(inputs), columns=columns or {}, properties={})
        files = {"rows.csv": rows.encode()} if rows else {}
        return SimpleNamespace(
            id="strength-1",
            card=card,
            files=files,
            records=rows and Records.from_csv(rows.encode()),
        )

    make.factor = lambda name, *levels: Variable(name, name, "factor", levels=levels or None)
    return make
