"""The options that several commands share."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from service.reading.sheet import ReadOptions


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
        help="say what a column is, or pass it through with HEADING=ignore; repeat it for each",
    )


def reading(arguments: Namespace) -> ReadOptions:
    """What `add_table`'s options say about the file."""
    return ReadOptions(arguments.sheet, arguments.set, arguments.column)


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
