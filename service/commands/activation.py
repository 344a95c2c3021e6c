"""How `train` and `models import` end: with whether the new model is now active."""

from argparse import ArgumentParser, BooleanOptionalAction

from service.commands.terminal import say
from service.models.model import Model


def add_activate(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--activate",
        action=BooleanOptionalAction,
        help="make the model active, or do not (default: unless the site would be worse off)",
    )


def conclude(model: Model, activated: bool, asked: bool | None) -> int:
    """Print the model's id. The exit status is 1 if an objection held it back."""
    if activated:
        say(f"The active {model.card.task} model is now:")
    else:
        say(f"Stored but not activated. To use it even so, run: groutwall models use {model.id}")
    print(model.id)
    return 1 if not activated and asked is None else 0
