"""`groutwall design`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import ValidationError

from service.commands.options import add_answer, add_list
from service.commands.results import deliver_table
from service.commands.shared import choose_model
from service.commands.spec import add_spec, chosen_spec
from service.commands.terminal import say
from service.concrete.catalogue import (
    FACTORS,
    INGREDIENTS,
    MASS_SUFFIX,
    PROPERTIES,
    STRENGTH,
    USUAL_SPEC_AGE,
)
from service.core.errors import FieldError, InputError, Problem, problems_of
from service.core.prose import counted
from service.core.units import split_name
from service.core.variable import Variable
from service.design import Design, DesignRequest, design, design_sheet
from service.design.schema import FIRST_TRIALS, MIXES
from service.models.model import Model

_FORMS = {
    "--require": "PROPERTY=MIN:MAX",
    "--limit": "INGREDIENT=MIN:MAX",
    "--price": "INGREDIENT=PRICE",
    "--set": "FACTOR=VALUE",
}

_OPTIONS = {  # by the field of the request that each sets
    "spec.limits": "--require",
    "spec.min_mpa": "--min-mpa",
    "spec.max_mpa": "--max-mpa",
    "spec": "the specification",
    "limits": "--limit",
    "prices_per_kg": "--price",
    "other": "--set",
    "age_days": "--age-days",
    "test_ages_days": "--test-ages-days",
    "count": "--count",
    "trials": "--trials",
}

T = TypeVar("T")


def add_arguments(parser: ArgumentParser) -> None:
    add_spec(parser)
    parser.add_argument("--min-mpa", type=float, metavar="MPA", help="the least strength")
    parser.add_argument("--max-mpa", type=float, metavar="MPA", help="the greatest strength")
    for option, meaning in {
        "--require": "limits on other properties: slump_mm=160:220 permeability_m_s=:1e-8",
        "--limit": "kg/m3: water=300:360, cement=:200, slag=0",
        "--price": "the price of one kg, such as cement=0.12",
        "--set": "a factor that the model needs, such as specimen=cube",
    }.items():
        add_list(parser, option, _FORMS[option], meaning)
    parser.add_argument(
        "--age-days",
        type=float,
        metavar="DAYS",
        help=f"default: the specification's, or {USUAL_SPEC_AGE:g}",
    )
    parser.add_argument("--count", type=int, metavar="N", help=f"how many mixes (default: {MIXES})")
    parser.add_argument(
        "--trials",
        type=int,
        metavar="N",
        help=f"write a sheet of N trial mixes only (a new site gets {FIRST_TRIALS} by default)",
    )
    parser.add_argument(
        "--test-ages-days",
        type=float,
        nargs="+",
        metavar="DAYS",
        help="when to test the trials, besides the design age (default: 7 and 28)",
    )
    parser.add_argument(
        "--trade-off", action="store_true", help="write the cheapest mix at each chance"
    )
    add_answer(parser, may_extrapolate=False)


def run(arguments: Namespace) -> int:
    model = choose_model(arguments, "strength")
    named = chosen_spec(arguments)
    try:
        request = _request(arguments, model).under(named)
        answer = design(model, request)
    except FieldError as error:
        raise FieldError(*map(_as_an_option, error.problems)) from None
    deliver_table(design_sheet(model, request, answer, arguments.trade_off), arguments.output)
    for note in answer["notes"]:
        if note not in model.notes:
            say(note["message"])
    if answer["trade_off"]:
        say(_trade_off(answer))
    mixes, trials = len(answer["mixes"]), len(answer["trial_mixes"])
    say(f"{counted(mixes, 'mix', 'mixes')} and {counted(trials, 'trial mix', 'trial mixes')}.")
    if mixes and request.trials and not arguments.trade_off:
        say("The sheet has the trial mixes alone. Leave out --trials for the mixes.")
    return 0


def _as_an_option(problem: Problem) -> Problem:
    """A fault in the request, under the option that the user wrote."""
    path = ".".join(map(str, problem.loc))
    for field, option in _OPTIONS.items():
        if path == field or path.startswith(f"{field}."):
            return problem._replace(loc=(f"{option} {path[len(field) + 1 :]}".strip(),))
    return problem


def _trade_off(answer: Design) -> str:
    steps = []
    for found in answer["trade_off"]:
        cost, cement = found["cost_per_m3"], found["mix"]["cement_kg_m3"]
        price = f"{cement:g} kg of cement" if cost is None else f"{cost:.2f} per m3"
        steps.append(f"{found['chance']:.2f} for {price}")
    return f"Chance against cost: {', '.join(steps)}."


def _request(arguments: Namespace, model: Model) -> DesignRequest:
    known = {variable.name: variable for variable in (*INGREDIENTS, *FACTORS, *model.card.inputs)}
    ingredients = [name for name, variable in known.items() if variable.role == "ingredient"]
    written = (text.partition("=")[0] for text in arguments.limit)
    ingredients += [name for name in written if name.endswith(MASS_SUFFIX) and name not in known]
    properties = [measured.name for measured in PROPERTIES]
    required = _pairs("--require", arguments.require, _ends, properties)
    factors = _pairs("--set", arguments.set, str.strip)
    factors_read = {name: _factor(text, known.get(name)) for name, text in factors.items()}
    asked: dict[str, Any] = {
        "spec": _spec(arguments, required),
        **({} if arguments.age_days is None else {"age_days": arguments.age_days}),
        "limits": _pairs("--limit", arguments.limit, _amounts, ingredients),
        "prices_per_kg": _pairs("--price", arguments.price, float, ingredients),
        **{factor.name: factors_read.pop(factor.name, None) for factor in FACTORS},
        "other": factors_read,
        "count": arguments.count,
        "trials": arguments.trials,
        "test_ages_days": arguments.test_ages_days,
    }
    try:
        return DesignRequest.model_validate(asked)
    except ValidationError as error:
        raise FieldError(*problems_of(error)) from None


def _spec(arguments: Namespace, required: Mapping[str, dict[str, float]]) -> dict[str, Any]:
    window = {"min": arguments.min_mpa, "max": arguments.max_mpa}
    for end, mpa in required.get(STRENGTH.name, {}).items():
        if window[end] is not None:
            raise InputError(f"--require and --{end}-mpa both limit strength; keep one")
        window[end] = mpa
    further = {name: ends for name, ends in required.items() if name != STRENGTH.name}
    return {"min_mpa": window["min"], "max_mpa": window["max"], "limits": further}


def _pairs(
    option: str, texts: Sequence[str], read: Callable[[str], T], names: Iterable[str] = ()
) -> dict[str, T]:
    """NAME=VALUE pairs. If `names` are listed, NAME is one of them, with or without its unit."""
    stems = {split_name(name)[0]: name for name in names}
    pairs: dict[str, T] = {}
    for text in texts:
        key, _, value = text.partition("=")
        name = stems.get(key, key)
        if stems and name not in stems.values():
            kind = _FORMS[option].partition("=")[0]
            message = f"{option} takes {kind}=..., where {kind} is one of: {', '.join(stems)}"
            if option == "--limit":
                message += f". Write a new ingredient of your own as NAME{MASS_SUFFIX}"
            raise InputError(message)
        if name in pairs:
            raise InputError(f"{option} names {key} twice; keep one")
        misspelt = InputError(f"write {option} {_FORMS[option]}, and numbers with decimal points")
        if not value.strip(" :"):
            raise misspelt
        try:
            pairs[name] = read(value)
        except ValueError:
            raise misspelt from None
    return pairs


def _ends(text: str) -> dict[str, float]:
    """MIN:MAX, of which either may be left out."""
    return {end: float(x) for end, x in zip(("min", "max"), text.split(":"), strict=True) if x}


def _amounts(text: str) -> dict[str, float]:
    """One number alone fixes the amount."""
    return _ends(text if ":" in text else f"{text}:{text}")


def _factor(text: str, declared: Variable | None) -> float | str:
    """A level stays text even where it looks like a number, as plant 01 does."""
    if not (declared and declared.is_text):
        with suppress(ValueError):
            return float(text)
    return text
