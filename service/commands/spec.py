"""`groutwall spec`, and the options by which other commands state a specification."""

from argparse import ArgumentParser, Namespace
from codecs import BOM_UTF8
from pathlib import Path
from typing import Any

from service import specifications
from service.commands.options import add_list
from service.commands.parsing import add_command
from service.commands.terminal import deliver, say
from service.concrete.acceptance_rule import AcceptanceRule
from service.concrete.specification import Heading, Specification, of_clauses, of_settings
from service.core.errors import GroutwallError
from service.core.limits import MIB
from service.reading.sheet import read_file
from service.tasks import open_store

_HASH_DIGITS = 12  # enough to fetch a version by


def add_spec(parser: ArgumentParser, meaning: str = "a saved specification, or a file") -> None:
    parser.add_argument("--spec", metavar="NAME|FILE", help=meaning)


def chosen_spec(arguments: Namespace) -> Specification | None:
    """The one that --spec names. A saved name is looked for before a file."""
    if arguments.spec is None:
        return None
    try:
        chosen = specifications.load(open_store(arguments.models), arguments.spec)
    except specifications.UnknownSpecificationError:
        if not (path := Path(arguments.spec)).is_file():
            raise specifications.UnknownSpecificationError(
                f"{arguments.spec} is neither a file nor a saved specification; see `spec list`"
            ) from None
        chosen = specifications.sent(read_file(path, MIB).removeprefix(BOM_UTF8), path.stem)
    say(f"Specification {_named(chosen)}.")
    return chosen


def add_terms(parser: ArgumentParser) -> None:
    """The age, the rule and the heading. `terms` gives them as changes to a specification."""
    parser.add_argument(
        "--spec-age-days",
        type=float,
        metavar="DAYS",
        help="the age that the limits are for (default: 28, unless a run skips it for a later one)",
    )
    add_list(
        parser,
        "--rule",
        "[PROPERTY.]CLAUSE=VALUE",
        "the acceptance rule, for strength unless a property is named: "
        f"{', '.join(AcceptanceRule.model_fields)}",
    )
    for name in Heading.model_fields:
        option = f"--{name.replace('_', '-')}"
        parser.add_argument(option, metavar="TEXT", help="for the report's heading")


def terms(arguments: Namespace) -> dict[str, Any]:
    heading = {name: getattr(arguments, name) for name in Heading.model_fields}
    return {"age_days": arguments.spec_age_days, "heading": heading, **of_clauses(arguments.rule)}


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    save = add_command(actions, "save", "Keep a specification in the store, under a name.")
    save.add_argument("name", metavar="NAME")
    add_spec(save, "a saved specification or a file to start from")
    add_list(save, "--set", "FIELD=VALUE", "limits, such as spec_min_mpa=1.9")
    save.add_argument(
        "--mix",
        action="append",
        nargs="+",
        default=[],
        metavar=("MIX", "FIELD=VALUE"),
        help="limits for one mix alone; repeat it for each",
    )
    add_terms(save)
    add_command(actions, "list", "List the saved specifications, the latest first.")
    show = add_command(actions, "show", "Write a saved specification as JSON.")
    show.add_argument("name", metavar="NAME", help="its name, or the hash of any version")
    show.add_argument("-o", "--output", type=Path, metavar="OUT")


def run(arguments: Namespace) -> int:
    store, status = open_store(arguments.models), 0
    if arguments.action == "save":
        mixes = {mix_id: of_settings(settings) for mix_id, *settings in arguments.mix}
        stated = (chosen_spec(arguments) or Specification()).amended(
            of_settings(arguments.set) | {"mixes": mixes}
        )
        saved = specifications.save(store, arguments.name, stated.amended(terms(arguments)))
        say(f"Saved {_named(saved)}.")
    elif arguments.action == "show":
        shown = specifications.load(store, arguments.name)
        deliver(shown.document(), arguments.output)
        say(f"Specification {_named(shown)}.")
    else:
        for name in specifications.names(store):
            try:
                print(_named(specifications.load(store, name)))
            except GroutwallError as error:
                say(str(error))
                status = 1
    return status


def _named(specification: Specification) -> str:
    return f"{specification.name} ({specification.identity['sha256'][:_HASH_DIGITS]})"
