"""Train a concrete model on a site's own results: strength, and each further property they have."""

from collections.abc import Iterator

import numpy as np

from service.concrete.catalogue import PROPERTIES, STRENGTH
from service.concrete.regressor import from_scale, graph_file
from service.concrete.task import STRENGTH as TASK
from service.core.answers import Note
from service.core.arrays import Floats, Ints
from service.core.errors import InputError
from service.models.package import Export
from training.dataset import Dataset
from training.job import Job, Trained
from training.strength import summary
from training.strength.ensemble import Settings
from training.strength.grouping import FEWEST_MIXES, FEWEST_MIXES_OF_A_PROPERTY
from training.strength.packaging import Packed, error_correlation, pack
from training.strength.priors import Priors, shipped
from training.strength.programme import Programme, dataset
from training.strength.screening import Screened, screen
from training.strength.sections import sections
from training.strength.validation import Fitted, Splits

__all__ = ["OPTIONS", "dataset", "train"]

OPTIONS = ("clay",)

_DESCRIPTIONS = {
    "default": "A blend of a Gaussian process, a tanh network and a support vector regression, "
    "about a water/binder and ageing law.",
    "paper": "The mean of the tanh network and the support vector regression of Ghanizadeh et al. "
    "(doi:10.1007/s11709-018-0489-z), on raw inputs.",
}
_MIXES_NAMED = 5


def train(job: Job, priors: Priors | None = None) -> Trained:
    """`priors` is for the benchmarks, which must leave out the programmes that they score."""
    method, clay = job.recipe.method, job.recipe.clay
    rows = _with_one_clay(job.data, clay) if clay else np.arange(len(job.data))
    programme = Programme.of(job.data.take(rows))
    job.progress(f"Checking {len(programme.data)} rows")
    screened, remarks = _screen_properties(programme)
    rng = np.random.default_rng(job.recipe.seed)
    mix = programme.groups.mix
    properties_tested = sum(
        np.isin(np.arange(mix.max() + 1), mix[s.results.source]) for s in screened.values()
    )
    splits = Splits.of(mix, programme.groups.cast_day, np.asarray(properties_tested), rng)
    settings = Settings(method, priors or shipped(), rng)

    fitted: dict[str, Fitted] = {}
    packed: dict[str, Packed] = {}
    for name, (results, _, _) in screened.items():
        donor = fitted.get(results.measured.donor)
        fitted[name] = Fitted.of(results, splits, donor, settings, job.progress)
        packed[name] = pack(fitted[name], screened[name], rng)

    strength = packed[STRENGTH.name].target
    given = len(programme.results(STRENGTH))
    strength.metrics["rows_set_aside"] = given - len(fitted[STRENGTH.name].results)
    strength.parameters["error_correlation"] = error_correlation(fitted, mix)
    export = Export(
        **vars(strength),
        task=TASK,
        method=method,
        description=_DESCRIPTIONS[method] + (f" {clay.title()} only." if clay else ""),
        files={graph_file(fitted[n].results.measured): one.graph for n, one in packed.items()},
        variables=programme.variables,
        properties={name: one.target for name, one in packed.items() if name != STRENGTH.name},
        notes=[*_contested_notes(packed, programme), *summary.evidence_notes(strength.metrics)],
        libraries=("onnx", "scikit-learn", "scipy", "skl2onnx"),
    )
    lines = [
        *(
            line
            for n in fitted
            for line in summary.accuracy_lines(fitted[n], packed[n].target.metrics)
        ),
        *remarks,
        *summary.unused_column_lines(fitted[STRENGTH.name], programme.data.unused),
    ]
    return Trained(
        export,
        len(np.unique(np.concatenate([one.results.source for one in fitted.values()]))),
        lines,
        lambda model: sections(model, fitted),
        {name: _held_out(one, rows, len(job.data)) for name, one in fitted.items()},
    )


def _held_out(fitted: Fitted, rows: Ints, size: int) -> Floats:
    """For each of the job's rows. `rows` are those that the programme was made of."""
    predicted, held = np.full(size, np.nan), fitted.from_mix
    source = rows[fitted.results.source[held.rows]]
    predicted[source] = from_scale(fitted.results.measured, held.mean)
    return predicted


def _with_one_clay(data: Dataset, clay: str) -> Ints:
    other = "sepiolite" if clay == "bentonite" else "bentonite"
    alone = (data.number(f"{clay}_kg_m3", 0) > 0) & (data.number(f"{other}_kg_m3", 0) == 0)
    if not alone.any():
        raise InputError(f"no mix has {clay} as its one clay")
    return np.flatnonzero(alone)


def _screen_properties(programme: Programme) -> tuple[dict[str, Screened], list[str]]:
    """The properties that have results enough, and what the user should know of the screening."""
    screened, remarks = {}, []
    if reused := programme.groups.reused_ids:
        remarks.append(
            f"Some ids name more than one recipe ({', '.join(reused[:_MIXES_NAMED])}). "
            "Their recipes were kept apart, as different mixes."
        )
    for measured in PROPERTIES:
        results = programme.results(measured)
        if measured is not STRENGTH and not len(results):
            continue
        one = screen(results, programme)
        remarks += one.remarks
        count = one.results.mixes
        if measured is STRENGTH and count < FEWEST_MIXES:
            raise InputError(
                f"training needs strengths for at least {FEWEST_MIXES} different mixes, and these "
                f"are of {count}. Rows that share a composition are one mix."
                + "".join(f" {remark}" for remark in one.remarks)
            )
        if measured is STRENGTH or count >= FEWEST_MIXES_OF_A_PROPERTY:
            screened[measured.name] = one
        else:
            remarks.append(
                f"{measured.name} is left out: it has results for {count} mixes, and needs "
                f"{FEWEST_MIXES_OF_A_PROPERTY}. The model keeps them, for when you add more."
            )
    return screened, remarks


def _contested_notes(packed: dict[str, Packed], programme: Programme) -> Iterator[Note]:
    for name, one in packed.items():
        if rows := one.contested_rows:
            named = ", ".join(programme.mix_named(row) for row in rows[:_MIXES_NAMED])
            more = f" and {len(rows) - _MIXES_NAMED} more" if len(rows) > _MIXES_NAMED else ""
            yield {
                "code": "contested_mixes",
                "message": f"The model cannot account for the {name} of {named}{more}. Any mix "
                "that is more like those than like the other tested mixes is outside.",
            }
