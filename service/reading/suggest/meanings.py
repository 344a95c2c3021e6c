"""A name with several declared meanings is settled where the rest of the sheet allows only one."""

from collections.abc import Callable

from service.concrete.catalogue import AGE, BATCH, CAST_DATE, SPECIMEN_ID, STRENGTH, VOID
from service.core.variable import level_key
from service.reading.apply import dates
from service.reading.derive.specimens import SHAPES, SPECIMEN, described
from service.reading.layout import LABEL, OPEN
from service.reading.roles import CLAY, CLAY_TYPE, LOAD, SIZE, TEST_DATE
from service.reading.suggest.draft import Draft, Proposal
from service.reading.suggest.grammar import own_ingredient
from service.reading.suggest.headings import resembled
from service.reading.suggest.qualifiers import is_dose
from service.reading.suggest.sieves import has_curves
from service.reading.words import words

_SAND, _FLY_ASH, _GRAVEL = "sand_kg_m3", "fly_ash_kg_m3", "gravel_kg_m3"
_CEMENT, _WATER = "cement_kg_m3", "water_kg_m3"
_MOST_KINDS = 8  # of specimen, in one file
_USUAL_MOULDS_MM = (50, 70, 75, 100, 150, 200)


def settle(draft: Draft) -> None:
    allowed = {
        proposal: _allowed(proposal, draft)
        for proposal in draft.of(OPEN)
        if proposal.meaning.is_declared
    }
    for proposal, choices in allowed.items():
        if len(choices) == 1:
            proposal.become(choices[0])
    for proposal in [p for p in draft.proposals if not p.is_stated]:
        _check_against_sheet(proposal, draft)
    _add_shapes_as_terms(draft)


def _allowed(proposal: Proposal, draft: Draft) -> list[str]:
    choices = proposal.meaning.choices
    rules: dict[str, Callable[[Proposal, Draft], list[str]]] = {
        _FLY_ASH: _fly_ash_or_sand,
        _CEMENT: _cement_with_water,
        _WATER: _cement_with_water,
        SPECIMEN: _kind_or_name,
        BATCH.name: _batch_or_specimen,
        VOID.name: _void_or_verdict,
        STRENGTH.name: _mean_of_what,
        "fines_pct": lambda _, draft: [LABEL] * (draft.has("fines_pct") or has_curves(draft)),
    }
    if not choices[1:]:  # one meaning alone may be a doubt that an earlier step has raised
        return list(choices) if proposal.own.choices == choices else []
    return rules[choices[0]](proposal, draft) if choices[0] in rules else []


def _is_open_as(role: str, draft: Draft) -> bool:
    return any(one.meaning.choices[:1] == (role,) for one in draft.of(OPEN))


def _fly_ash_or_sand(proposal: Proposal, draft: Draft) -> list[str]:
    """FA is fly ash beside a sand, and fine aggregate beside a gravel with no sand."""
    if words(proposal.heading.tiers[-1])[:1] != ("fa",):
        return []
    if draft.has(_SAND):
        return [_FLY_ASH] * (not draft.has(_FLY_ASH))
    return [_SAND] * (draft.has(_GRAVEL) and not _is_open_as(_SAND, draft))


def _cement_with_water(proposal: Proposal, draft: Draft) -> list[str]:
    """C with W is cement with water."""
    both = _is_open_as(_CEMENT, draft) and _is_open_as(_WATER, draft)
    is_spelt_out = any(not one.meaning.is_weak for one in draft.of(_CEMENT, _WATER))
    return [proposal.meaning.choices[0]] * (both and not is_spelt_out)


def _kind_or_name(proposal: Proposal, draft: Draft) -> list[str]:
    """Under "Specimen", a laboratory writes either the shape or each specimen's own name."""
    texts, brief = proposal.cells.texts(), draft.brief
    known = brief.inputs[SPECIMEN].levels or () if SPECIMEN in brief.inputs else ()
    is_few = len(texts) <= _MOST_KINDS
    is_known = not {*map(level_key, known)}.isdisjoint(map(level_key, texts))
    if SPECIMEN in brief.factors.values() or is_known:
        return [SPECIMEN]
    if texts and is_few and all(_is_a_kind(_in_english(text, draft)) for text in texts):
        return [SPECIMEN]
    # A name has a number in it, or is one letter. Other words, such as "spare", could be either.
    if all(len(text) == 1 or any(map(str.isdigit, text)) for text in texts) or not is_few:
        return [role for role in proposal.meaning.choices if role == SPECIMEN_ID.name]
    return []


def _is_a_kind(text: str) -> bool:
    """As "Cube 150" is a kind of specimen, where "Cube 12" is one specimen."""
    found = described(text)
    has_number = any(map(str.isdigit, text))
    is_sized = found.width in _USUAL_MOULDS_MM or found.height > 0 or "mm" in words(text)
    return is_sized if has_number else bool(found.shape)


def _in_english(text: str, draft: Draft) -> str:
    tags = draft.brief.vocabulary.tags_in(text)
    shape = next((shape for shape in SHAPES if shape in tags), "")
    return f"{shape} ({text})" if shape and not described(text).shape else text


def _add_shapes_as_terms(draft: Draft) -> None:
    """A kind that the model knows in the site's own word keeps it, unless it is a core."""
    model = draft.brief.inputs.get(SPECIMEN)
    known = {*map(level_key, model.levels or ())} if model else set()
    for proposal in draft.of(SPECIMEN, SIZE.name):
        terms = {text: _in_english(text, draft) for text in proposal.cells.texts(50)}
        draft.add_terms({
            text: term
            for text, term in terms.items()
            if term != text and (level_key(text) not in known or term.startswith("core"))
        })  # fmt: skip


def _batch_or_specimen(proposal: Proposal, draft: Draft) -> list[str]:
    """A name that never repeats could be either, which matters only where rows differ in age."""
    if any(not one.meaning.is_weak for one in draft.of(BATCH.name)):
        return [SPECIMEN_ID.name]
    cells = proposal.cells
    repeats = len(cells.texts()) < len(cells)
    has_one_age = all(len(one.cells.texts(3)) < 2 for one in draft.of(AGE.name))
    if not draft.has(AGE.name) and draft.has(CAST_DATE.name) and draft.has(TEST_DATE.name):
        timed = [
            one for one in draft.of(CAST_DATE.name, TEST_DATE.name) if not one.meaning.age_days
        ]
        has_one_age = len(timed) < 2 or len(timed[1].cells.texts()) <= len(timed[0].cells.texts())
    is_reviewed = draft.brief.purpose == "review"
    return [BATCH.name] * (repeats or has_one_age or not is_reviewed)


def _void_or_verdict(proposal: Proposal, draft: Draft) -> list[str]:
    return [LABEL] * _holds_verdicts(proposal, draft)


def _holds_verdicts(proposal: Proposal, draft: Draft) -> bool:
    texts = proposal.cells.texts(50)
    return bool(texts) and all("verdict" in draft.brief.vocabulary.tags_in(text) for text in texts)


def _mean_of_what(proposal: Proposal, draft: Draft) -> list[str]:
    """A bare "Average" is that of the specimens that it follows."""
    at = draft.proposals.index(proposal)
    if proposal.meaning.statistic != "mean" or not at:
        return []
    before = draft.proposals[at - 1].meaning
    if before.role == LABEL:
        return [LABEL] * bool(draft.of_kind("result"))
    if before.role and draft.brief.variable(before.role).role == "result" and not before.statistic:
        proposal.become(OPEN, unit=before.unit, age_days=before.age_days, shape=before.shape)
        return [before.role]
    return []


def _check_against_sheet(proposal: Proposal, draft: Draft) -> None:
    """The declared names that mean a field only beside certain others, or over certain cells."""
    meaning, role = proposal.meaning, proposal.role
    is_dated = any((day := dates.written(t)) and day.year for t in proposal.cells.texts(3))
    if role == STRENGTH.name and meaning.age_days and not meaning.unit and is_dated:
        proposal.become(TEST_DATE.name)  # under "28 days", the day of that test
    elif role == STRENGTH.name and _may_be_specified(proposal, draft):
        draft.leave_open(proposal, "spec_min_mpa", role)
    elif role == LABEL and proposal.own.age_days and is_dated and draft.has(CAST_DATE.name):
        is_of_the_test = "date" in words(proposal.heading.text)
        proposal.become(TEST_DATE.name if is_of_the_test else LABEL, age_days=proposal.own.age_days)
    elif role == CLAY.name and not draft.has(CLAY_TYPE.name) and role not in draft.brief.own:
        name = own_ingredient(proposal.heading.text, draft.brief.vocabulary)
        if proposal.heading.text != role or draft.brief.purpose != "train":
            draft.leave_open(
                proposal, "bentonite_kg_m3", "silty_clay_kg_m3", "sepiolite_kg_m3", name
            )
    elif "own" in meaning.tags:
        _check_own_ingredient(proposal, draft)
    elif meaning.is_weak and draft.variable(proposal).role != "ingredient":
        _check_weak_name(proposal, draft)


def _may_be_specified(proposal: Proposal, draft: Draft) -> bool:
    """ACI's f'c is the specified strength. It is the result only in a sheet that has no other."""
    primed = [one for one in draft.of(STRENGTH.name) if words(one.heading.text)[:2] == ("f", "c")]
    return proposal in primed and len(draft.of(STRENGTH.name, LOAD.name)) > len(primed)


def _check_own_ingredient(proposal: Proposal, draft: Draft) -> None:
    """An undeclared name with an amount is a site's own ingredient only beside a known cement.

    A misspelt name is no new one, and an amount in kg alone may be the mass of a specimen.
    """
    cements = [one.meaning.unit for one in draft.of(_CEMENT)]
    is_by_the_load = any(unit and not is_dose(unit) for unit in cements)
    is_weighed = is_dose(proposal.meaning.unit) or proposal.meaning.unit.startswith("%")
    alike = [role for role in resembled(proposal.heading, draft) if not draft.has(role)]
    if not draft.has(_CEMENT) and proposal.heading.text != proposal.role:
        alike += [_CEMENT, _WATER]
    if alike or not (is_weighed or is_by_the_load):
        proposal.become(OPEN, choices=(*alike, proposal.role))


def _check_weak_name(proposal: Proposal, draft: Draft) -> None:
    role, is_numeric = proposal.role, proposal.numeric_share() > 0.5
    has_rival = any(not one.meaning.is_weak for one in draft.of(role))
    is_timed = draft.has(AGE.name, TEST_DATE.name) or any(
        p.meaning.age_days for p in draft.proposals
    )
    if role == STRENGTH.name and (has_rival or not is_numeric):
        if _holds_verdicts(proposal, draft):
            proposal.become(LABEL)
        else:
            draft.leave_open(proposal, role)
    elif role == CAST_DATE.name and has_rival and not is_timed:
        draft.leave_open(proposal, TEST_DATE.name)
    elif role == AGE.name:
        is_clock = any(":" in text for text in proposal.cells.texts(5))
        if has_rival or is_clock or not is_numeric or draft.has(TEST_DATE.name):
            proposal.become(LABEL)
    elif role == BATCH.name and not draft.has(CAST_DATE.name):  # a truck comes back on other days
        proposal.become(LABEL)
