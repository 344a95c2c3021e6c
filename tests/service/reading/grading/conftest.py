import pytest


@pytest.fixture(scope="session")
def curves_of():
    """Each sample's readings, from fine to coarse."""

    def listed(table):
        found = [[] for _ in table.row_numbers]
        for row, size, passing in zip(*table.points, strict=True):
            found[row].append((float(size), round(float(passing), 6)))
        return list(map(sorted, found))

    return listed
