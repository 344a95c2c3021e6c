import pytest

from service.grouting import monotonicity, rulebook
from service.models.store import STARTERS
from service.tasks import open_store
from training.starters import build


@pytest.fixture(scope="module")
def shipped():
    return open_store(STARTERS).active("groutability")


def test_the_shipped_starter_is_what_the_code_builds(shipped):
    rebuilt = build("groutability")
    old, new = (rulebook.read(model.files[rulebook.RULES_FILE]) for model in (shipped, rebuilt))
    assert (new[0].sets, new[1]) == (old[0].sets, old[1])
    assert new[0].consequents == pytest.approx(old[0].consequents, abs=1e-6)
    for field in ("format", "domain", "parameters", "notes", "description"):
        assert getattr(rebuilt.card, field) == getattr(shipped.card, field)


def test_it_has_the_papers_architecture_and_no_measured_rows(shipped):
    base, _ = rulebook.read(shipped.files[rulebook.RULES_FILE])
    assert (base.counts, len(base.rules), base.consequents.size) == ((2, 3, 3, 3, 3), 162, 972)
    assert sum(len(one.parameters) for sets in base.sets for one in sets) == 56
    assert (shipped.card.measured_rows, shipped.card.notes[0]["code"]) == (0, "starter_model")
    assert monotonicity.output_limits(base) == (0, 1)
    assert all(monotonicity.never_worsens(base, line) for line in monotonicity.COARSER)
