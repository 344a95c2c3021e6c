"""`groutwall train`: the only place where serving code reaches the training package."""

import gc
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from service.commands.activation import add_activate, conclude
from service.commands.options import add_table, reading
from service.commands.parsing import whole_number, whole_numbers
from service.commands.terminal import now_and_then, say
from service.core.errors import InputError
from service.reading.sheet import read_file
from service.tasks import TASKS, open_store


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("task", choices=TASKS)
    add_table(parser, "CSV or XLSX, with strength_mpa or groutable")
    parser.add_argument(
        "--factor",
        action="append",
        default=[],
        metavar="COLUMN",
        help="strength: a number or category to learn from, other than a mass; repeat for each",
    )
    parser.add_argument(
        "--add", action="store_true", help="train on the active model's rows as well as the file's"
    )
    parser.add_argument(
        "--replace",
        action="store_true",
        help="with --add: where the file contradicts a stored result, keep the file's",
    )
    add_activate(parser)
    parser.add_argument(
        "--method",
        choices=("default", "paper"),
        default="default",
        help="paper: the source paper's plain recipe, as a baseline",
    )
    parser.add_argument("--seed", type=whole_number(0, 2**31 - 1), default=0, metavar="N")
    parser.add_argument(
        "--clay", choices=("bentonite", "sepiolite"), help="strength: use this clay's rows alone"
    )
    parser.add_argument(
        "--membership", metavar="TYPE", help="groutability: this type of membership function"
    )
    parser.add_argument(
        "--counts",
        type=whole_numbers,
        metavar="N,N,N,N,N",
        help="groutability: functions on w/c, density, pressure, passing and D15/d85",
    )


def run(arguments: Namespace) -> int:
    data = read_file(arguments.file)
    gc.set_threshold(50_000)  # importing and plotting make many objects, and little garbage
    try:
        from training.job import Recipe
        from training.run import train_file
    except ModuleNotFoundError as error:
        raise InputError(
            f'training needs {error.name}; in the groutwall folder, run pip install ".[train]"'
        ) from None
    store = open_store(arguments.models)
    outcome = train_file(
        store,
        arguments.task,
        data,
        replace(reading(arguments), factors=arguments.factor),
        Recipe(**{name: getattr(arguments, name) for name in Recipe._fields}),
        add=arguments.add,
        replace=arguments.replace,
        activate=arguments.activate,
        file_name=Path(arguments.file).name,
        progress=now_and_then(),
    )
    model = outcome.model
    said = {caution["code"] for caution in outcome.judgement.cautions}
    notes = [note["message"] for note in model.notes if note["code"] not in said]
    for line in (*outcome.summary, *notes, *outcome.judgement.lines()):
        say(line)
    say(f"Report: {store.report_path(model.id)}")
    return conclude(model, outcome.activated, arguments.activate)
