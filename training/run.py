"""From a file of test results to a stored model and its report."""

from collections.abc import Callable
from hashlib import sha256
from importlib import import_module
from typing import NamedTuple, cast

from threadpoolctl import threadpool_limits

from service.core.errors import InputError, ModelError, NoRowsError
from service.models.card import Source
from service.models.clash import in_words
from service.models.judgement import Judgement, judge
from service.models.model import Model
from service.models.package import package
from service.models.store import Store
from service.reading import saved
from service.reading.sheet import ReadOptions
from training import adding, report, submission
from training.dataset import Dataset
from training.job import Job, Recipe, Trainer
from training.submission import Submission

Progress = Callable[[str], None]  # it may skip messages, so nothing that the user needs goes to it


class TrainingRun(NamedTuple):
    model: Model
    summary: list[str]  # how the file was read, then how well the model does
    judgement: Judgement  # against the model that was active when training ended
    activated: bool


def train_file(
    store: Store,
    task_name: str,
    content: bytes,
    reading: ReadOptions = ReadOptions(),  # noqa: B008
    recipe: Recipe = Recipe(),  # noqa: B008
    *,
    add: bool = False,
    replace: bool = False,
    activate: bool | None = None,
    file_name: str | None = None,
    progress: Progress = lambda message: None,
) -> TrainingRun:
    """Train and store. By default the model becomes active unless there are objections."""
    task = store.tasks[task_name]
    trainer = cast(Trainer, import_module(f"training.{task.name}.train"))
    for option, value in recipe._asdict().items():
        if value is not None and option not in ("method", "seed", *trainer.OPTIONS):
            raise InputError(f"--{option} does not apply to {task.name}")
    if replace and not add:
        raise InputError("--replace needs --add")
    told: list[str] = []
    active = store.active(task.name) if add else _active_if_whole(store, task.name, [])
    sheet = submission.read(content, task, reading, store, active)
    told += sheet.told()
    data = _dataset(trainer, sheet, told)
    earlier = active if add and active and active.card.basis != "starter" else None
    if earlier:
        data = _added_to(earlier, data, replace, told)
    store.check_writable()
    with threadpool_limits(1):  # sums, and so the model's id, depend on the number of threads
        trained = trainer.train(Job(data, recipe, progress))
        trained.export.columns = active.card.columns if active else {}  # which 0.2.0 remembered
        source = Source(
            sha256=sha256(content).hexdigest(),
            rows=trained.rows_used,
            simulated=data.simulated,
            added_to=earlier.id if earlier else None,
        )
        model = package(trained.with_rows(data), "site_data", source, recipe.seed)
        active = _active_if_whole(store, task.name, told)  # it may have changed meanwhile
        judgement = judge(model, active)
        progress("Writing the report")
        summary = [*told, *trained.summary]
        lines = [*reversed(judgement.lines()), *summary]  # any objections first
        page = report.render(model, lines, trained.sections(model))
    store.add(model, page, activate=False, file_name=file_name)
    if sheet.layout and reading.columns:
        saved.save_answers(store, sheet.layout)
    activated = store.use_if_fit(model.id, judgement, activate)
    return TrainingRun(model, summary, judgement, activated)


def _dataset(trainer: Trainer, sheet: Submission, told: list[str]) -> Dataset:
    try:
        data = trainer.dataset(sheet)
    except InputError as error:  # a column that was read amiss is often the cause
        raise InputError("\n".join([str(error), *told])) from None
    if untested := len({*map(sheet.place, range(len(sheet.rows)))} - {*data.places}):
        told.append(f"Passed over {untested} rows that have no result yet.")
    return data


def _active_if_whole(store: Store, task_name: str, told: list[str]) -> Model | None:
    """A damaged model must not stop the training that would replace it."""
    try:
        return store.active(task_name)
    except ModelError as error:
        told.append(f"No comparison with the active model: {error}")
        return None


def _added_to(earlier: Model, new: Dataset, replace: bool, told: list[str]) -> Dataset:
    try:
        old = Dataset.stored_in(earlier)
    except NoRowsError as error:
        raise InputError(f"{error}. Train on one file that holds all the results") from None
    if old.simulated != new.simulated:
        raise InputError(
            "simulated rows and measured ones cannot be added together; train on the file alone"
        )
    new = new.with_assumed(earlier.card.inputs)
    both, repeated, replaced = adding.add(old, new, earlier.task, replace)
    added = len(new) - repeated - sum(len(clash["file"]) for clash in replaced)
    repeats = f" Another {repeated} were among them already." if repeated else ""
    told.append(f"Adding {added} rows to the {len(old)} of {earlier.id}.{repeats}")
    if replaced:
        told.append(" ".join(["The file's results replace these.", *in_words(replaced)]))
    return both
