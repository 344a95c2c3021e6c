"""The `groutwall` command. Only the chosen command is imported, so that `--help` is instant."""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from service import __version__
from service.commands.parsing import add_command
from service.commands.questions import tell_questions
from service.commands.terminal import abandon_output, say
from service.core.errors import GroutwallError
from service.reading.questions import QuestionsError

# Each is a module of `service.commands`, with `add_arguments(parser)` and `run(arguments)`.
COMMANDS = {
    "serve": "Answer over HTTP, and show the web page.",
    "template": "Write a blank sheet with the headings that groutwall reads.",
    "layout": "Show how a sheet would be read, answer its questions, and save the answers.",
    "train": "Train a model on test results.",
    "predict": "Answer every row of a file.",
    "design": "Propose mixes that meet a specification.",
    "review": "Judge production results: acceptance, outliers, drift and coming failures.",
    "spec": "Save, list and show specifications.",
    "models": "List, choose, verify, import and export models.",
}


def build_parser(chosen: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="groutwall", description="Groutability and plastic concrete predictions."
    )
    parser.add_argument("--version", action="version", version=f"groutwall {__version__}")
    parser.set_defaults(models=None)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in COMMANDS.items():
        command = add_command(commands, name, summary)
        if name == chosen:
            module = import_module(f"service.commands.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def _spread_settings(words: Sequence[str]) -> list[str]:
    """Repeat --set before each further FIELD=VALUE, so that a file's name may follow them."""
    spread: list[str] = []
    for word in words:
        if spread[-2:-1] == ["--set"] and "=" in word and not word.startswith("-"):
            spread.append("--set")
        spread.append(word)
    return spread


def main(argv: Sequence[str] | None = None) -> int:
    """Exit status: 0 done, 1 done in part, 2 the file or the call is unusable."""
    words = _spread_settings(sys.argv[1:] if argv is None else argv)
    # The matrices here are small: BLAS threads would only spin, and cost memory at start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)  # imports and tables make many objects, and few cycles
    arguments = build_parser(words[0] if words else "").parse_args(words)
    try:
        status: int = arguments.run(arguments)
        sys.stdout.flush()
    except QuestionsError as error:
        say("groutwall: the file cannot be used until these questions are answered.")
        tell_questions(error.questions)
        return 2
    except GroutwallError as error:
        say(f"groutwall: {error}")
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        abandon_output()
        return 141
    except OSError as error:  # a full disk or a missing permission, wherever it was met
        say(f"groutwall: {error.filename or 'cannot write the output'}: {error.strerror}")
        abandon_output()
        return 2
    return status
