"""The example in docs/api.md, run as it is printed."""

import json
import re


def test_qc_software_sends_a_batch_and_its_results_and_keeps_the_answer(
    examples, tmp_path, monkeypatch
):
    page = (examples.parent / "docs/api.md").read_text(encoding="utf-8")
    (code,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    exec(code, names := {})

    expected, kept = names["expected"], json.loads((tmp_path / "review.json").read_bytes())
    assert expected["conformity"] == "uncertain"  # the starter passes nothing from the mix alone
    assert names["statuses"] == ["pending", "passed"]
    (batch,) = kept["by_batch"]
    assert (batch["location"], batch["strength_mpa"]) == ("panel 12", 3.2)
    assert kept["verdict"]["outcome"] == "accepted"
    assert kept["model"] == expected["model"]
    assert kept["specification"]["sha256"] == expected["specification"]["sha256"]
