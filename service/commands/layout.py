"""`groutwall layout`."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from service.commands.options import add_table, reading
from service.commands.questions import tell_questions
from service.commands.terminal import deliver, refuse_overwrite, say
from service.core.errors import InputError
from service.reading import saved
from service.reading.inspection import Inspection, inspect
from service.reading.layout import Layout
from service.reading.opening import likeliest_task
from service.reading.options import Purpose
from service.reading.questions import Answer, Question
from service.reading.sheet import read_file
from service.reading.suggest.brief import Brief
from service.reading.table import place_of
from service.tasks import TASKS, open_store

_RECORDS_SHOWN, _ERRORS_SHOWN = 5, 10


def add_arguments(parser: ArgumentParser) -> None:
    add_table(parser, "CSV or a workbook")
    parser.add_argument("--task", choices=TASKS, help="default: as the headings show")
    parser.add_argument(
        "--factor", action="append", default=[], metavar="COLUMN", help="as for train"
    )
    parser.add_argument("-o", "--output", type=Path, metavar="OUT", help="write it here, to edit")
    parser.add_argument(
        "--save", action="store_true", help="keep it for every sheet with these headings"
    )


def run(arguments: Namespace) -> int:
    """The exit status is 1 while a question is open."""
    refuse_overwrite(arguments.output, arguments.file)
    data, store = read_file(arguments.file), open_store(arguments.models)
    options = replace(reading(arguments), factors=arguments.factor)
    given = Layout.parse(options.layout).task if options.layout else None
    task = TASKS.get(
        arguments.task or given or likeliest_task(data, TASKS) or "", TASKS["strength"]
    )
    purpose: Purpose = "review" if task.name == "strength" else "predict"
    # A layout says what the sheet is. What else a job needs is asked for by that job.
    brief = Brief(task, purpose, options, store.active(task.name), task.catalogue)
    found = inspect(data, brief, TASKS)
    if found["kind"] == "ags":
        raise InputError("an AGS file says itself what it holds, and needs no layout")
    if not (found["layout"] or found["questions"]):
        raise InputError(found["error"])
    _tell(found)
    if found["layout"]:
        layout = Layout.model_validate(found["layout"])
        deliver(layout.to_json(), arguments.output)
        if arguments.save and (found["questions"] or found["error"]):
            raise InputError("the layout was not saved; answer its questions first")
        if arguments.save:
            kept = saved.save(store, layout)
            say(f"Saved as {saved.name_of(kept)} ({kept.sha256[:12]}).")
            if kept.fixed != layout.fixed:
                say("Its limits were not saved with it; keep those with `groutwall spec save`.")
    return 1 if found["questions"] or found["error"] else 0


def _tell(found: Inspection) -> None:
    for column in found["columns"]:
        status = {"doubtful": "open", "read": column["read_as"]}.get(column["status"], "label")
        say(f'"{column["heading"]}": {status}')
    for remark in found["remarks"]:
        say(remark)
    for record in found["records"][:_RECORDS_SHOWN]:
        say(f"{record['place']}: " + ", ".join(f"{k}={v}" for k, v in record["fields"].items()))
    is_across = (found["layout"] or {}).get("records") == "across"
    for fault in found["errors"][:_ERRORS_SHOWN]:
        place = place_of(fault["row"], fault["tab"], is_across)
        parts = f"Error in {place}", fault["heading"], fault["message"]
        say(": ".join(filter(None, parts)))
    if found["error"] and not found["questions"]:
        say(found["error"])
    tell_questions([
        Question(q["code"], q["heading"], q["fields"], [Answer(**one) for one in q["answers"]])
        for q in found["questions"]
    ])  # fmt: skip
