"""The options that several commands share."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from service.core.limits import MIB
from service.reading import saved
from service.reading.options import READ_KEYS
from service.reading.sheet import ReadOptions, read_file
from service.tasks import open_store


def add_table(parser: ArgumentParser, what: str) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help=what)
    parser.add_argument(
        "--sheet", help="the sheet to read, of a workbook (default: all that are alike)"
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="FIELD=VALUE ...",
        help="give a value to every row",
    )
    parser.add_argument(
        "--column",
        action="append",
        default=[],
        metavar="HEADING=FIELD",
        help="say what a column is; HEADING=label only carries it along, and *=label all the rest",
    )
    parser.add_argument(
        "--read",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help=f"anything else that a layout can state: {', '.join(READ_KEYS)}",
    )
    parser.add_argument("--layout", metavar="FILE", help="a layout, or a saved one's name or hash")


def reading(arguments: Namespace) -> ReadOptions:
    """What `add_table`'s options say about the file, and the site's saved layouts."""
    store, layout = open_store(arguments.models), b""
    if arguments.layout:
        try:
            layout = saved.load(store, arguments.layout).to_json()
        except saved.UnknownLayoutError:
            layout = read_file(Path(arguments.layout), MIB)
    return ReadOptions(
        arguments.sheet,
        arguments.set,
        arguments.column,
        read=arguments.read,
        layout=layout.decode("utf-8-sig", "replace"),
        saved=saved.everything(store),
    )


def add_list(parser: ArgumentParser, option: str, form: str, meaning: str) -> None:
    parser.add_argument(option, action="extend", nargs="+", default=[], metavar=form, help=meaning)


def add_answer(parser: ArgumentParser, may_extrapolate: bool = True) -> None:
    parser.add_argument("--model", metavar="ID", help="a stored model other than the active one")
    if may_extrapolate:
        parser.add_argument(
            "--extrapolate", action="store_true", help="answer outside the model's evidence too"
        )
    add_output(parser)


def add_output(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="OUT",
        help="a .csv or .xlsx (default: standard output)",
    )
