"""`groutwall predict`."""

from argparse import ArgumentParser, Namespace

from service.commands.options import add_answer, add_table, reading
from service.commands.results import deliver_table, is_page, is_workbook
from service.commands.shared import choose_model, tell_reading
from service.commands.spec import add_spec, chosen_spec
from service.commands.terminal import deliver, refuse_overwrite, say
from service.core.errors import InputError
from service.core.prose import counted
from service.reading.sheet import read_file
from service.reports.ground import report
from service.reports.predict import predict_file
from service.tasks import TASKS

_ERRORS_SHOWN = 20


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("task", choices=TASKS)
    add_table(parser, "CSV, a workbook or AGS")
    add_spec(parser, "strength: a saved specification, or a file")
    add_answer(parser)
    parser.add_argument(
        "--cement",
        action="append",
        default=[],
        metavar="NAME=D85/D90/D95",
        help="groutability: a candidate cement, in micrometres; leave blank a size that is not "
        "known, and repeat it for each cement",
    )
    parser.add_argument(
        "--title",
        default=report.DEFAULT_TITLE,
        help="groutability: the title of the report, which -o OUT.html writes",
    )


def run(arguments: Namespace) -> int:
    output = arguments.output
    if arguments.cement and arguments.task != "groutability":
        raise InputError("--cement is for groutability")
    if arguments.spec and arguments.task != "strength":
        raise InputError("--spec is for strength")
    if is_page(output) and arguments.task != "groutability":
        raise InputError("name the answers .csv or .xlsx; `groutwall review` reports on concrete")
    refuse_overwrite(output, arguments.file)
    data = read_file(arguments.file)
    model = choose_model(arguments, arguments.task)
    predicted = predict_file(
        model,
        data,
        reading(arguments),
        extrapolate=arguments.extrapolate,
        candidates=arguments.cement,
        typed=is_workbook(output),
        specification=chosen_spec(arguments),
    )
    sheet, answers = predicted.sheet, predicted.answers
    if is_page(output):
        deliver(report.html(predicted, model, data, arguments.title, arguments.file.name), output)
    else:
        deliver_table(predicted.columns, output, sheet)
    tell_reading(sheet)
    bad = sorted(sheet.rows.problems)
    for row in bad[:_ERRORS_SHOWN]:
        say(sheet.error(row))
    if advice := predicted.trial_advice():
        say(advice)
    outside = int((answers.columns["domain"] == "outside").sum())
    rows = counted(len(sheet.rows), "row")
    scope = "evidence" if model.provenance["measured_rows"] else "range"
    say(f"{rows}: {outside} outside the model's {scope}, {len(bad)} in error.")
    return 1 if bad else 0
