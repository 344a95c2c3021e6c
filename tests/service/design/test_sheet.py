WINDOW = ("--min-mpa", 1.5, "--max-mpa", 4)


def test_the_command_gives_the_routes_mixes_in_a_file_that_predict_reads(
    design, site, groutwall, read_csv, tmp_path
):
    out, models = tmp_path / "mixes.xlsx", ("--models", site.folder)
    options = ("--limit", "water=320:", "--price", "cement=0.1")
    done = groutwall("design", *WINDOW, *options, *models, "-o", out)
    assert done.returncode == 0
    assert "Slump, stiffness and permeability are not predicted" in done.stderr
    assert "Chance against cost: 0.9" in done.stderr
    rows = read_csv(groutwall("predict", "strength", out, *models).stdout)
    mixes = design(
        site.client, limits={"water_kg_m3": {"min": 320}}, prices_per_kg={"cement_kg_m3": 0.1}
    )["mixes"]
    assert [float(row["predicted_mpa"]) for row in rows] == [m["predicted_mpa"] for m in mixes]


def test_a_trial_has_a_row_for_each_age_with_blank_results(groutwall, client, read_csv):
    options = ("--require", "flow=500:", "--age-days", 56, "--set", "plant=B", "--trials", 2)
    sheet = groutwall("design", *WINDOW, *options).stdout
    rows = read_csv(sheet)
    assert [(row["mix_id"][:3], row["age_days"], row["spec_min_flow_mm"]) for row in rows] == [
        (trial, age, "500" if age == "56" else "")
        for trial in ("T01", "T02")
        for age in ("7", "28", "56")
    ]
    results = ("strength_mpa", "slump_mm", "flow_mm", "modulus_mpa", "permeability_m_s")
    assert tuple(name for name in rows[0] if not any(row[name] for row in rows)) == results
    assert {row["plant"] for row in rows} == {"B"}
    spec = {"min_mpa": 1.5, "max_mpa": 4, "limits": {"flow_mm": {"min": 500}}}
    asked = {"spec": spec, "age_days": 56, "other": {"plant": "B"}, "trials": 2}
    assert client.post("/compressive-strength/design?format=csv", json=asked).text == sheet


def test_what_a_trained_sites_sheet_holds(design, groutwall, site, read_csv):
    def kinds(*options):
        done = groutwall("design", "--min-mpa", 3, "--models", site.folder, *options)
        return [row["mix_id"][0] for row in read_csv(done.stdout)]

    steps = len(design(site.client, spec={"min_mpa": 3})["trade_off"])
    assert kinds() == ["M"] * 3
    assert kinds("--trials", 2) == ["T"] * 4
    assert kinds("--trade-off") == ["C"] * steps != []
