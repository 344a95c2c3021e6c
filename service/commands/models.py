"""`groutwall models`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from service.commands.activation import add_activate, conclude
from service.commands.fis import MAX_FIS_BYTES, export_fis, model_of
from service.commands.parsing import add_command
from service.commands.terminal import deliver, say
from service.core.errors import GroutwallError
from service.models.judgement import Judgement, judge
from service.models.model import Model
from service.models.store import Store
from service.reading.sheet import read_file
from service.tasks import open_store


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    add_command(actions, "list", "List the stored models and the starters.")
    add_command(actions, "use", "Make a model the active one.").add_argument("id", metavar="ID")
    add_command(actions, "history", "List when each model was made active.")
    rows = add_command(actions, "rows", "Write the rows that a model was trained on, as CSV.")
    rows.add_argument("id", metavar="ID")
    rows.add_argument("-o", "--output", type=Path, metavar="OUT")
    verify = add_command(actions, "verify", "Check models against their hashes and known answers.")
    verify.add_argument("id", metavar="ID", nargs="?", help="default: all of them")
    importer = add_command(actions, "import", "Store a MATLAB .fis rule base and make it active.")
    importer.add_argument("file", type=Path, metavar="FILE.fis")
    importer.add_argument(
        "--inputs",
        type=lambda text: [name.strip() for name in text.split(",")],
        metavar="A,B,C,D,E",
        help="the field that each of the file's inputs is, in the file's order; "
        "write FIELD:UNIT for another unit, such as relative_density_pct:fraction",
    )
    add_activate(importer)
    exporter = add_command(actions, "export", "Write a groutability model as a MATLAB .fis.")
    exporter.add_argument("id", metavar="ID")
    exporter.add_argument("-o", "--output", type=Path, metavar="OUT")


def run(arguments: Namespace) -> int:
    store = open_store(arguments.models)
    match arguments.action:
        case "list":
            return _list(store)
        case "history":
            for entry in store.activations():
                print(entry["time"], entry["model"])
            return 0
        case "rows":
            deliver(store.load(arguments.id).training_rows(), arguments.output)
            return 0
        case "verify":
            return _verify(store, arguments.id)
        case "export":
            text = export_fis(store.load(arguments.id, "groutability"))
            deliver(text.encode(), arguments.output)
            return 0
        case "use":
            model = store.load(arguments.id)
            _judge_aloud(store, model)
            return conclude(store.use(model.id), activated=True, asked=True)
        case _:
            model = model_of(read_file(arguments.file, MAX_FIS_BYTES), arguments.inputs)
            judgement = _judge_aloud(store, model)
            store.add(model, activate=False, file_name=arguments.file.name)
            activated = store.use_if_fit(model.id, judgement, arguments.activate)
            return conclude(model, activated, arguments.activate)


def _judge_aloud(store: Store, model: Model) -> Judgement:
    judgement = judge(model, _active_if_whole(store, model.card.task))
    said = {caution["code"] for caution in judgement.cautions}
    notes = [note["message"] for note in model.card.notes if note["code"] not in said]
    for line in (*notes, *judgement.lines()):
        say(line)
    return judgement


def _active_if_whole(store: Store, task: str) -> Model | None:
    try:
        return store.active(task)
    except GroutwallError as error:
        say(str(error))
        return None


def _list(store: Store) -> int:
    active = {task: _active_if_whole(store, task) for task in store.tasks}
    active_ids = {model.id for model in active.values() if model}
    activated = {entry["model"]: entry["time"] for entry in store.activations()}
    line = "{:<26} {:<7} {:<10} {:<14} {:<12} {:<21} {:<26} {:<24} {:<24} {}"
    headings = "ID ACTIVE BASIS MEASURED_ROWS METHOD STORED ACTIVATED OBJECTIONS CAUTIONS FILE"
    print(line.format(*headings.split()))
    for model_id in store.ids():
        mark = "active" if model_id in active_ids else "-"
        try:
            model = store.load(model_id)
        except GroutwallError as error:
            print(f"{model_id:<26} {mark:<7} {error}")
            continue
        card, stored = model.card, store.stored_at(model_id)
        judgement = judge(model, active[card.task])
        codes = (
            ",".join(dict.fromkeys(note["code"] for note in notes)) or "-"
            for notes in (judgement.objections, judgement.cautions)
        )
        about = card.basis, card.measured_rows, card.method
        times = f"{stored:%Y-%m-%d %H:%M} UTC" if stored else "-", activated.get(model_id, "-")
        name = "".join(filter(str.isprintable, store.file_name(model_id) or "-"))
        print(line.format(model_id, mark, *about, *times, *codes, name))
    return 0


def _verify(store: Store, only: str | None) -> int:
    faults = []
    for model_id in [only] if only else store.ids():
        try:
            print(f"{store.load(model_id).id} ok")
        except GroutwallError as error:
            faults.append(str(error))
    for task in () if only else store.tasks:
        try:
            store.active(task)
        except GroutwallError as error:
            faults.append(str(error))
    for fault in dict.fromkeys(faults):
        say(fault)
    return 1 if faults else 0
