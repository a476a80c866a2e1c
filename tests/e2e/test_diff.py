"""`accelstat diff`, and the fields of a saved report that it compares."""

import copy
import csv
import io
import json
import re
from pathlib import Path

import pytest

from .profile_files import write_profile

VERSION_1 = Path(__file__).parents[1] / "reports/version-1.json"
ODD = "=</script><img src=x>"


def diff(accelstat, before, after):
    return json.loads(accelstat.output("diff", "--format=json", before, after))


def figure(comparison, name, device=None):
    return {(f["figure"], f.get("device")): f for f in comparison["figures"]}[name, device]


@pytest.fixture
def profiles(tmp_path):
    """Resize moves to the NPU, the convolutions get faster, and one operator goes."""
    before = [(name, "Conv", "VSINPU", 295) for name in "ab"]
    before += [("up", "Resize", "CPU", 400), ("c", ODD, "VSINPU", 10)]
    after = [(name, "Conv", "VSINPU", 50) for name in "ab"] + [("up", "Resize", "VSINPU", 100)]
    return (
        write_profile(tmp_path / "before.json", before, 3, 5000),
        write_profile(tmp_path / "after.json", after, 9, 3000),
    )


def test_two_profiles(accelstat, profiles):
    comparison = diff(accelstat, *profiles)
    assert comparison["verdict"] == (
        "time per run went from 5.00 ms to 3.00 ms (-40%); "
        "operator time on the CPU went from 40% to 0%; 1 operator moved"
    )
    assert comparison["warnings"] == []
    assert figure(comparison, "operator_time_per_run")["change"] == pytest.approx(200 / 1000 - 1)
    nodes = figure(comparison, "nodes_on_cpu")
    assert (nodes["before"], nodes["after"]) == ({"value": 1}, {"value": 0})
    operators = [(one["type"], one["status"]) for one in comparison["operators"]]
    assert operators == [("Resize", "moved"), (ODD, "removed"), ("Conv", "kept")]

    text = accelstat.output("diff", *profiles)
    assert re.search(r"^Resize +CPU 1 +VSINPU 1 +400 µs +100 µs +-300 µs$", text, re.M)
    rows = csv.DictReader(io.StringIO(accelstat.output("diff", "--format=csv", *profiles)))
    cells = {row["name"]: (row["row"], row["before"], row["after"]) for row in rows}
    assert cells["time_per_run"] == ("figure", "0.005", "0.003")
    assert cells["'" + ODD] == ("operator_removed", "1e-05", "")


@pytest.mark.browser
def test_the_html_comparison(accelstat, profiles, tmp_path, page):
    accelstat.output("diff", f"--output={tmp_path}/diff.html", *profiles)
    page.load((tmp_path / "diff.html").as_uri())
    assert {"Resize", "-40%", ODD} <= set(page.texts("td"))
    assert page.run("return document.images.length") == 0


def test_different_models_are_compared_with_a_warning(accelstat, profiles, tmp_path):
    other = write_profile(tmp_path / "other.json", [("attention", "MatMul", "CPU", 900)])
    comparison = diff(accelstat, profiles[0], other)
    assert ["different models" in warning for warning in comparison["warnings"]] == [True]
    assert figure(comparison, "cpu_share")["after"] == {"value": 1}


@pytest.mark.parametrize("form", ["json", "html"])
def test_a_comparison_is_no_input(accelstat, profiles, form):
    saved = accelstat.output("diff", f"--format={form}", *profiles)
    result = accelstat.run("diff", "-", profiles[0], input=saved)
    assert (result.returncode, "is a comparison" in result.stderr) == (1, True)
    assert accelstat.run("diff", profiles[0]).returncode == 2


def test_a_version_1_report_equals_itself(accelstat):
    comparison = diff(accelstat, VERSION_1, VERSION_1)
    assert comparison["warnings"] == [] and len(comparison["figures"]) >= 5
    assert all(f["before"] == f["after"] and not f.get("change") for f in comparison["figures"])


def test_two_runs(accelstat, tmp_path):
    energy = {"value": 9, "attribution": "estimate", "spread": 1}
    before = {
        "report_version": 1,
        "verdict": "slow",
        "machine": {"model": "Laptop", "os": "Linux 6.8"},
        "wall_seconds": 10,
        "devices": [
            {"device": "gpu0", "kind": "gpu", "used": "yes", "energy_joules": energy},
            {"device": "npu0", "kind": "npu", "used": "no"},
        ],
        "phases": [{"name": "infer", "seconds": 8, "seconds_per_inference": 0.08}],
    }
    after = copy.deepcopy(before)
    after["machine"]["os"] = "Linux 6.11"
    after["devices"][0]["energy_joules"]["value"] = 7.5
    after["devices"][1]["used"] = "yes"
    after["phases"][0]["seconds_per_inference"] = 0.02
    for name, report in (("before", before), ("after", after)):
        (tmp_path / name).write_text(json.dumps(report, indent=2, sort_keys=True))
    comparison = diff(accelstat, tmp_path / "before", tmp_path / "after")
    assert comparison["verdict"] == (
        "infer: time per inference went from 80.0 ms to 20.0 ms (-75%); now uses npu0"
    )
    assert re.fullmatch("the machines differ.*6.8.*6.11.*", *comparison["warnings"])
    energy = figure(comparison, "energy", "gpu0")
    assert (energy["within_spread"], "change" in energy) == (True, False)


def test_a_report_has_the_machine_the_runs_and_the_memory(accelstat, simulate, root):
    machine = simulate("genio-720")
    flags = ["--rootfs", root, "--count=4", "--interval=500ms"]
    recording = accelstat.output("record", *flags, "-", variables=machine.variables)
    first, *_, last = map(json.loads, recording.splitlines())
    report = json.loads(accelstat.output("report", "--format=json", "-", input=recording))
    assert report["machine"] == {key: last["host"][key] for key in ("model", "os")}
    assert [d["driver"] for d in report["devices"]] == [d["driver"] for d in last["devices"]]

    apu, before, after = (one["devices"][-1] for one in (report, first, last))
    runs = {
        result: counter["total"] - before["executions"][result]["total"]
        for result, counter in after["executions"].items()
    }
    assert apu["executions"]["counts"] == {k: count for k, count in runs.items() if count} != {}
    medians = [
        next(one["seconds"] for one in latencies if one["percentile"] == "p50")
        for latencies in (apu["executions"]["latencies"], after["latencies"])
    ]
    assert medians[0] == pytest.approx(medians[1], rel=0.2)
    gpu_bytes = last["devices"][0]["memory"][0]["used_bytes"]
    assert report["timeline"][-1]["memory"] == {"gpu0": gpu_bytes}
