import pytest

HEADER = "Date,cement,water,sand,gravel,bentonite,age,strength"
MIX = "160,330,800,750,40"


@pytest.fixture
def review(groutwall, tmp_path):
    def run(*results, mix=MIX, days=range(10, 30)):
        lines = [
            f"2026-03-{day},{mix},{result}" for day, result in zip(days, results, strict=False)
        ]
        (path := tmp_path / "run.csv").write_text("\n".join([HEADER, *lines]))
        return groutwall("review", path, "--set", "spec_min_mpa=1.5").stderr

    return run


def test_a_cube_that_never_set_fails_the_spec(review):
    assert "2 of 3 (1 below" in review("28,3", "28,0", "28,3.1")


def test_a_late_test_that_is_still_too_weak_fails_the_spec(review):
    assert "2 of 3 (1 below" in review("35,0.9", "28,3", "28,3.1")


def test_nothing_checked_is_not_nothing_found(review):
    assert "Drift and outliers: not checked" in review("28,50", mix="450,160,750,1050,0")


REGISTER = """Sample No,Date cast,Mix No,Age (days),UCS (MPa),Min (MPa),spec_age_days
T3,14/05/2026,P1,56,2.6,2.4,56
T3,14/05/2026,P1,56,2.3,2.4,56
T2,02/05/2026,P1,56,2.7,2.4,56
T2,02/05/2026,P1,28,2.0,2.4,56
T1,30/04/2026,P1,56,2.2,2.4,56
T1,30/04/2026,P1,56,2.5,2.4,56
"""


@pytest.fixture
def register(tmp_path):
    (path := tmp_path / "register.csv").write_text(REGISTER)
    return path


def test_a_register_with_no_weights_and_newest_first_is_judged_by_sets(groutwall, register):
    done = groutwall("review", register)
    assert done.returncode == 0  # the status is not the verdict
    assert "3 batches cast from 2026-04-30 to 2026-05-14" in done.stderr
    assert "at 56 days: 3 of 5 (2 below" in done.stderr
    assert "2 of 3 (1 below" in done.stderr
    assert "T1 (row 6): the set's mean is 2.35 MPa" in done.stderr


def test_the_rule_and_the_period_are_options(groutwall, register):
    rule = ["specimen_min=2.3", "min_specimens=1"]
    done = groutwall("review", register, "--rule", *rule, "--from", "2026-05-01")
    assert "Accepted" in done.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--rule", "floor=1"], "specimen_min"),
        (["--rule", "specimen_min=low"], "valid number"),
        (["--from", "2027-01-01"], "the dates run from 2026-04-30"),
        (["--spec-age-days", "0"], "give days"),
        (["--report", "r.pdf"], "print the .html"),
    ],
)
def test_an_unusable_option_is_refused_with_its_cause(groutwall, register, options, message):
    done = groutwall("review", register, *options)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
