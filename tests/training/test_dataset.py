import numpy as np

from service.concrete import catalogue
from training.dataset import Dataset

NAN = np.nan


def rows(**columns):
    arrays = {name: np.array(cells) for name, cells in columns.items()}
    texts = {n: cells.astype(object) for n, cells in arrays.items() if cells.dtype.kind == "U"}
    numbers = {n: cells.astype(float) for n, cells in arrays.items() if n not in texts}
    size = len(next(iter(arrays.values())))
    return Dataset(numbers, texts, np.full(size, "a row", dtype=object))


EARLIER = rows(cement_kg_m3=[150, 150, 200], strength_mpa=[2, 2, 3], slump_mm=[180, NAN, NAN])


def test_a_factor_that_never_varied_may_be_left_out_of_the_new_rows():
    inputs = [
        catalogue.variable("curing_temperature_c").stored(assumed=20),
        catalogue.variable("specimen").stored(levels=("cube",)),
        catalogue.variable("plant").stored(levels=("A", "B"), required=True),
    ]
    filled = EARLIER.with_assumed(inputs)
    assert filled.number("curing_temperature_c").tolist() == [20] * 3
    assert (set(filled.text("specimen")), set(filled.text("plant"))) == ({"cube"}, {""})
