"""A cell that cannot be read, in a register with a column for each age. The results are made up."""


def test_one_bad_cell_among_many_is_an_error_and_no_outlier(client):
    table = "Batch,UCS 7d (MPa),UCS 28d 1 (MPa),UCS 28d 2 (MPa)\n"
    table += "".join(f"B{number},1.4,2.4,2.5\n" for number in range(20)) + "B20,1.4,2.4,0.4x"
    found = client.post("/compressive-strength/review?set=spec_min_mpa=2", content=table).json()
    assert found["verdict"]["outcome"] == "undecided"
    assert "in error: B20 (row 22)" in found["verdict"]["reasons"][-1]
    assert "Too high to believe" not in str(found["verdict"]["reasons"])
    assert found["verdict"]["reasons"][-1] == "1 row is in error: B20 (row 22)."
    assert "UCS 28d 2 (MPa)" in found["results"][-1]["error"]
