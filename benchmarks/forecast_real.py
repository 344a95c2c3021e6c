"""The register's forecasts on real laboratory results, which have no dates and no repeated mixes.

Each file's mixes are taken in its order, as batches cast a week apart. So this tries the priors
and the sharing among mixes, and says nothing of following a plant. The rivals pool the mixes.
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import numpy as np
from forecast_simulation import RIVALS, usual_methods

from service.review.forecast import Series, forecast_register


def register(path, early, late):
    mixes = defaultdict(lambda: defaultdict(list))
    with path.open() as file:
        for row in csv.DictReader(file):
            if row.get("strength_mpa") and float(row["age_days"]) in (early, late):
                mixes[row["mix_id"]][float(row["age_days"])].append(float(row["strength_mpa"]))
    paired = [(mix, ages) for mix, ages in mixes.items() if len(ages) == 2]
    return [Series(mix, 7 * at, dict(ages)) for at, (mix, ages) in enumerate(paired)]


def scored(series, early, late):
    """For each batch: whether its interval held, our error, and the rivals' if they can answer."""
    pairs = [(fmean(one.strengths[early]), fmean(one.strengths[late])) for one in series]
    for at, ours in forecast_register(series, late).checked.items():
        (first, actual), today = pairs[at], series[at].cast_day + early
        known = [pairs[n] for n, one in enumerate(series) if one.cast_day + late <= today]
        rivals = usual_methods(known, first, early, late) if len(known) >= 3 else [np.nan] * 6
        held = ours.lower_mpa <= actual <= ours.upper_mpa
        yield held, *(abs(value / actual - 1) for value in (ours.predicted_mpa, *rivals))


def report(name, files, early, late):
    rows = [row for path in files for row in scored(register(path, early, late), early, late)]
    table = 100 * np.array(rows).reshape(-1, 2 + len(RIVALS))
    few = np.isnan(table[:, -1])
    if not few.all():
        held, *errors = table[~few].mean(axis=0)
        figures = "".join(f"{value:9.1f}" for value in (*errors, held, table[few, 0].mean()))
        print(f"{f'{name}, {early} to {late}':28}{(~few).sum():6}{figures}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of reference data")
    folder = parser.parse_args().data
    print("Mean relative error and coverage in percent; `at first` is before three pairs are known")
    print(f"{'':29}pairs" + "".join(f"{name:>9}" for name in ("ours", *RIVALS, "held", "at first")))
    for ages in ((7, 28), (3, 28), (28, 90)):
        report("concrete", folder.glob("strength/concrete*.csv"), *ages)
        report("cemented soil", folder.glob("strength/cemented*.csv"), *ages)
        report("programmes", sorted(folder.glob("*programmes/*.csv")), *ages)
