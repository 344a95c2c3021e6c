"""What several commands do alike."""

from argparse import Namespace

from service.commands.questions import tell_questions
from service.commands.terminal import say
from service.models.model import Model
from service.reading.sheet import Sheet
from service.tasks import open_store


def choose_model(arguments: Namespace, task: str) -> Model:
    """The model named by --model, or else the active one. Says which, and what it rests on."""
    store = open_store(arguments.models)
    if not store.root.exists():
        say(f"There is no model store at {store.root}, so only the starters can answer.")
    model = store.load(arguments.model, task) if arguments.model else store.active(task)
    say(f"Model {model.id} ({model.card.basis}, {model.card.measured_rows} measured rows).")
    for note in model.notes:
        say(note["message"])
    return model


def tell_reading(sheet: Sheet) -> None:
    for remark in sheet.told():
        say(remark)
    tell_questions(sheet.questions)
