"""`groutwall template`."""

from argparse import ArgumentParser, Namespace

from service.commands.options import add_output
from service.commands.results import is_workbook
from service.commands.terminal import deliver
from service.core.errors import InputError
from service.reports.templates import TEMPLATES, blank
from service.tasks import open_store


def add_arguments(parser: ArgumentParser) -> None:
    kinds = "; ".join(f"{kind}: {template.purpose}" for kind, template in TEMPLATES.items())
    parser.add_argument("kind", choices=TEMPLATES, help=kinds)
    add_output(parser)


def run(arguments: Namespace) -> int:
    output = arguments.output
    if output and output.is_file():  # it may be a template that has since been filled in
        raise InputError(f"{output} exists already; choose another name")
    model = open_store(arguments.models).active(TEMPLATES[arguments.kind].task)
    deliver(blank(arguments.kind, model, is_workbook(output)), output)
    return 0
