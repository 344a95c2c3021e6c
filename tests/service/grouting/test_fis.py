import re
import subprocess

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.groutability_sites import as_rows, site, trained_on
from service.commands.fis import export_fis, model_of
from service.core.errors import InputError
from service.grouting.case import INPUTS
from service.grouting.monotonicity import LIMITS
from service.models.store import STARTERS
from service.tasks import open_store
from training.groutability.paper import TYPES

# As MATLAB saves one, with its inputs in another order and two of them in other units.
FOREIGN = """[System]
Name='site'
Type='sugeno'
Version=2.0
NumInputs=5
NumOutputs=1
NumRules=2
AndMethod='prod'
OrMethod='probor'
ImpMethod='prod'
AggMethod='max'
DefuzzMethod='wtaver'

[Input1]
Name='N'
Range=[5 100]
NumMFs=2
MF1='in1mf1':'trapmf',[0 5 10 30]
MF2='in1mf2':'trapmf',[10 30 60 80]

[Input2]
Name='Dr'
Range=[0.3 0.8]
NumMFs=1
MF1='in2mf1':'gaussmf',[0.2 0.5]

[Input3]
Name='wc'
Range=[0.5 4]
NumMFs=1
MF1='in3mf1':'gbellmf',[2 2 1]

[Input4]
Name='P'
Range=[0.5 6]
NumMFs=1
MF1='in4mf1':'sigmf',[1 2]

[Input5]
Name='FC'
Range=[0 100]
NumMFs=1
MF1='in5mf1':'trimf',[-100 50 200]

[Output1]
Name='out'
Range=[0 1]
NumMFs=2
MF1='out1mf1':'constant',[0.1]
MF2='out1mf2':'linear',[0.01 -0.2 0.03 0.04 -0.001 0.5]

[Rules]
2 1 1 1 1, 2 (1) : 1
1 1 1 1 1, 1 (1) : 1
"""
STATED = [
    "d15_d85_ratio", "relative_density_pct:fraction", "water_cement_ratio", "pressure_kpa:bar",
    "passing_0_6mm_pct",
]  # fmt: skip


def scores(model, x):
    return model.predictor.answer(as_rows(x), True).columns["score"]


@pytest.fixture(scope="module", params=["starter", "default", *TYPES])
def exported(request):
    """A model, and cases within its data, at its edges and beyond them."""
    x, outcome = site("paired", 1)(40)
    edges = [x[:, :4], x.min(axis=1), x.max(axis=1), x.min(axis=1) * 0.8, x.max(axis=1) * 1.03]
    if request.param not in ("gaussian", "sigmoid"):  # whose grades underflow out there
        edges += [LIMITS, LIMITS[range(5), [0, 1, 0, 1, 1]], LIMITS[range(5), [1, 0, 1, 0, 0]]]
    if request.param == "starter":
        model = open_store(STARTERS).active("groutability")
    elif request.param == "default":
        model = trained_on(x, outcome)[0]
    else:
        options = {"method": "paper", "membership": request.param, "counts": (1, 2, 2, 2, 3)}
        model = trained_on(x, outcome, **options)[0]
    return model, np.column_stack(edges)


@pytest.fixture
def octave(tmp_path, program):
    """What Octave's fuzzy-logic-toolkit makes of a .fis text, for a line of each input."""

    def evaluate(text, x):
        (tmp_path / "model.fis").write_text(text)
        np.savetxt(tmp_path / "x.txt", x.T)
        script = (
            "pkg load fuzzy-logic-toolkit; "
            "printf('%.12g\\n', evalfis(load('x.txt'), readfis('model.fis')))"
        )
        run = subprocess.run(
            [program("octave-cli"), "--norc", "--no-history", "--eval", script],
            cwd=tmp_path, capture_output=True, text=True, check=False,
        )  # fmt: skip
        assert run.returncode == 0, run.stderr
        return np.array(run.stdout.split(), dtype=float)

    return evaluate


@pytest.mark.parametrize(
    ("low", "high"),
    [
        ("'gauss2mf',[4 8 9 20]", "'gauss2mf',[12 60 20 45]"),
        ("'pimf',[-5 8 20 70]", "'pimf',[10 50 80 120]"),
        ("'dsigmf',[0.3 2 0.1 40]", "'dsigmf',[0.2 35 0.2 110]"),
        ("'zmf',[10 60]", "'smf',[20 45]"),
    ],
)
def test_octave_reads_each_shape_as_we_do(octave, low, high):
    text = FOREIGN.replace("'trapmf',[0 5 10 30]", low).replace("'trapmf',[10 30 60 80]", high)
    text = text.replace("AggMethod='max'", "AggMethod='sum'")
    ratio = np.linspace(5, 55, 21)
    theirs = octave(text, np.array(np.broadcast_arrays(ratio, 0.5, 2, 3, 40))).clip(0, 1)
    ours = scores(model_of(text.encode(), STATED), [2, 50, 300, 40, ratio])
    assert ours == pytest.approx(theirs, abs=1e-6)


def test_parameters_may_be_padded_with_zeros():
    padded = FOREIGN.replace("[0.2 0.5]", "[0.2 0.5 0 0]").replace("[2 2 1]", "[2 2 1 0]")
    padded = "% $Revision: 1.1 $\n" + padded.replace("[0.1]", "[0.1 0 0]").replace("e=", "e = ")
    ours, plain = (model_of(text.encode(), STATED).files for text in (padded, FOREIGN))
    assert ours["rules.json"] == plain["rules.json"]


def test_a_trapezoid_whose_shoulders_cross_is_a_low_triangle():
    model = model_of(FOREIGN.replace("[0 5 10 30]", "[0 25 10 30]").encode(), STATED)
    second = 0.01 * 15 - 0.2 * 0.5 + 0.03 * 2 + 0.04 * 3 - 0.001 * 40 + 0.5
    expected = (0.6 * 0.1 + 0.25 * second) / (0.6 + 0.25)  # the grades at 15 are 15/25 and 5/20
    assert scores(model, [2, 50, 300, 40, np.array([15])]) == pytest.approx([expected])


def test_octave_gives_our_scores(exported, octave):
    model, x = exported
    theirs = octave(export_fis(model), x)
    if model.card.method == "paper":  # plain least squares can leave 0 to 1
        theirs = theirs.clip(0, 1)
    assert theirs == pytest.approx(scores(model, x), abs=1e-6)


def test_export_then_import_keeps_the_scores_and_not_the_wide_ranges(exported):
    model, x = exported
    again = model_of(export_fis(model).encode(), None)
    assert scores(again, x) == pytest.approx(scores(model, x), abs=1e-9)
    assert again.predictor.judge.scorer.ordered == model.predictor.judge.scorer.ordered
    assert again.card.domain[INPUTS.index("pressure_kpa")].near_high < 2000


@pytest.mark.parametrize("encoding", ["ascii", "utf-8-sig", "utf-16"])
def test_inputs_are_bound_by_stated_name_and_unit(tmp_path, groutwall, encoding):
    (tmp_path / "site.fis").write_text(FOREIGN, encoding, newline="\r\n")
    imported = groutwall("models", "import", tmp_path / "site.fis", "--inputs", ",".join(STATED))
    model = open_store(None).active("groutability")
    assert (imported.stdout.strip(), model.card.basis) == (model.id, "imported")
    assert [note["code"] for note in model.notes] == ["imported_model"]
    answers = model.predictor.answer(as_rows([2, 50, 300, 40, np.array([25, 90, 0.5])]), False)
    second = 0.01 * 25 - 0.2 * 0.5 + 0.03 * 2 + 0.04 * 3 - 0.001 * 40 + 0.5
    assert answers.columns["score"][0] == pytest.approx(0.25 * 0.1 + 0.75 * second)
    assert np.isnan(answers.columns["probability"]).all()
    assert answers.columns["verdict"].tolist() == ["field_trial", "field_trial", "not_groutable"]
    assert answers.columns["rule_3"][0] is None
    assert (answers.columns["domain"][1], answers.notes[1][0]["code"]) == (
        "outside",
        "no_rule_fires",
    )


def test_an_import_is_held_back_from_replacing_measurements(tmp_path, groutwall, examples):
    lines = (examples / "injection_trials.csv").read_text().splitlines()[:9]
    (tmp_path / "trials.csv").write_text("\n".join(line.rpartition(",")[0] for line in lines))
    trained = groutwall("train", "groutability", tmp_path / "trials.csv").stdout.strip()
    (tmp_path / "site.fis").write_text(FOREIGN)
    command = "models", "import", tmp_path / "site.fis", "--inputs", ",".join(STATED)
    store, held = open_store(None), groutwall(*command)
    assert (held.returncode, store.active_id("groutability")) == (1, trained)
    assert "replaces_measurements" in groutwall("models", "list").stdout
    assert groutwall(*command, "--activate").returncode == 0
    assert store.active_id("groutability") == held.stdout.strip()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("'sugeno'", "'mamdani'", "mamdani"),
        ("AndMethod='prod'", "AndMethod='min'", "AndMethod 'min'"),
        ("wtaver", "wtsum", "wtsum"),
        ("gaussmf", "ownmf", "ownmf"),
        ("[0.2 0.5]", "[0.2 0.5 0 1]", "2 finite numbers"),
        ("[0 5 10 30]", "[30 40 5 10]", "out of order"),
        ("Version=2.0", "TypeReductionMethod='karnikmendel'", "TypeReductionMethod"),
        ("NumOutputs=1", "NumOutputs=2", "NumOutputs must be 1"),
        ("NumInputs=5", "NumInputs=4", "NumInputs must be 5"),
        ("NumRules=2", "NumRules=3", "NumRules is 3"),
        ("2 (1) : 1", "2 (0.5) : 1", "weight"),
        ("2 (1) : 1", "2 (1) : 2", "OR"),
        ("\n2 1 1", "\n-2 1 1", "NOT"),
        ("\n2 1 1", "\n2 0 1", "don't-care"),
        ("\n2 1 1", "\n2 1.2 1", "hedge"),
        ("\n2 1 1", "\n3 1 1", "does not define"),
        ("\n2 1 1", "\n1 1 1", "same conditions"),
        ("[0 5 10 30]", "[5 0 10 30]", "out of order"),
        ("[0.2 0.5]", "[nan 0.5]", "finite"),
        ("Range=[0 1]", "Range=[0 100]", "about 0 to 1"),
        ("Name='wc'", "Name='pressure_kpa'", "the file calls it pressure_kpa"),
        ("[0.3 0.8]", "[30 80]", "does not fit relative_density_pct"),
    ],
)
def test_what_we_do_not_evaluate_is_refused_by_name(old, new, message):
    with pytest.raises(InputError, match=message):
        model_of(FOREIGN.replace(old, new).encode(), STATED)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (None, "say which is which"),
        (STATED[:4], "say which is which"),
        ([name.removesuffix(":fraction") for name in STATED], "looks like a fraction"),
        ([name.removesuffix(":bar") for name in STATED], "very low for kPa"),
        ([name.replace(":bar", ":m") for name in STATED], "must be one of"),
        ([STATED[i] for i in (2, 1, 0, 3, 4)], "does not fit water_cement_ratio"),
    ],
)
def test_order_and_units_are_never_guessed(inputs, message):
    with pytest.raises(InputError, match=message):
        model_of(FOREIGN.encode(), inputs)


TOKENS = re.split(r"(-?[\d.]+|\W)", FOREIGN)
NUMBERS = [i for i, token in enumerate(TOKENS) if re.fullmatch(r"-?[\d.]+", token)]
EDITS = st.tuples(st.integers(0, len(TOKENS) - 1), st.sampled_from(TOKENS) | st.text(max_size=4))
VALUES = st.tuples(
    st.sampled_from(NUMBERS),
    st.floats().map(repr) | st.sampled_from(["0", "1e-320", "1e-200", "1e30", "-1e30", "2"]),
)


@settings(max_examples=600)
@given(st.lists(EDITS | VALUES, max_size=3), st.just(b"") | st.binary(max_size=20))
def test_any_text_gives_a_model_or_an_input_error(edits, prefix):
    tokens = (dict(enumerate(TOKENS)) | dict(edits)).values()
    try:
        model = model_of(prefix + "".join(tokens).encode(errors="replace"), STATED)
    except InputError as error:
        assert str(error).isprintable()
    else:
        found = scores(model, np.column_stack([LIMITS, [1, 50, 200, 30, 20]]))
        assert not ((found < 0) | (found > 1)).any()


def test_a_system_made_by_clustering_has_a_set_for_each_rule():
    random, count = np.random.default_rng(0), 30
    spans = np.array([[0.5, 4], [30, 80], [50, 600], [5, 95], [5, 125]])
    centres = random.uniform(*spans.T, (count, 5))
    sigmas = np.diff(spans).T * random.choice([-0.2, 0.2], (count, 5))  # training may turn a sign
    heights = random.random(count)
    head = FOREIGN[: FOREIGN.index("[Input1]")].replace("NumRules=2", f"NumRules={count}")
    lines, numbers = [head], range(1, count + 1)
    for i, (name, span) in enumerate(zip(INPUTS, spans, strict=True)):
        lines += [f"[Input{i + 1}]", f"Name='{name}'", f"Range={span}", f"NumMFs={count}"]
        lines += [f"MF{n}='c':'gaussmf',[{sigmas[n - 1, i]} {centres[n - 1, i]}]" for n in numbers]
    lines += ["[Output1]", "Name='out1'", "Range=[0 1]", f"NumMFs={count}"]
    lines += [f"MF{n}='c':'constant',[{heights[n - 1]}]" for n in numbers]
    lines += ["[Rules]", *(f"{n} {n} {n} {n} {n}, {n} (1) : 1" for n in numbers)]
    model, x = model_of("\n".join(lines).encode(), None), spans.mean(axis=1)
    strengths = np.exp(-np.square((x - centres) / sigmas).sum(axis=1) / 2)
    score = model.predictor.answer(as_rows(x[:, None]), False).columns["score"]
    assert score == pytest.approx([np.average(heights, weights=strengths)], abs=1e-6)
