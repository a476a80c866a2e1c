"""Phases that a command marks in $ACCELSTAT_PHASES. tests/matrix checks their verdicts at large."""

import csv
import io
import json
import re
import sys
import time
from pathlib import Path

import pytest

from ..simulator.device import GIB
from .staged import end_all, program, staged_run

MANUAL = Path(__file__).parents[2] / "docs/run.md"


def run_script(accelstat, tmp_path, script, *flags, shell="sh"):
    saved = tmp_path / "run.json"
    (tmp_path / "tmp").mkdir()
    flags = ["--baseline=0", f"--output={saved}", *flags]
    variables = {"TMPDIR": str(tmp_path / "tmp")}
    result = accelstat.run("run", *flags, shell, "-c", script, variables=variables)
    assert list((tmp_path / "tmp").iterdir()) == []
    report = json.loads(saved.read_text())
    return result, report, {phase["name"]: phase for phase in report.get("phases", [])}


def example_with(word):
    (code,) = [c for c in re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.S) if word in c]
    return code


@pytest.fixture
def load_then_infer(accelstat, simulate, root):
    """Runs a command that loads for 4 s, and then makes 100 inferences on one device."""
    laptop = simulate("155h")
    end_all(laptop, "python3", "whisper")
    accelstat.environment["TMPDIR"] = str(root)
    marked = []

    def story(process, device, loads):
        (marks,) = root.glob("accelstat-phases-*")
        with marks.open("a", buffering=1) as file:
            print("load", file=file)
            marked.append(time.monotonic())
            yield 4
            print("infer 100", file=file)
            marked.append(time.monotonic())
            process.open(laptop.devices[device], GIB, **loads)

    def run(device, expected, seconds, **loads):
        appear = program(laptop, lambda process: laptop.tell(story(process, device, loads)))
        flags = ["--phase=infer", f"--expect={expected}"]
        run = staged_run(accelstat, laptop, appear, *flags, seconds=4 + seconds)
        run.load_seconds = marked[1] - marked[0]
        return run

    return run


def test_waiting_for_a_late_source_does_not_dilute_a_phases_energy(load_then_infer):
    run = load_then_infer(1, "npu:40", seconds=3.5, npu=0.8)
    assert (run.verdict, run.status) == ("in phase infer: ran on npu0 (estimate), not on gpu0", 0)
    # The NPU did nothing in the other phases.
    joules = run.report["phases"][-1]["joules_per_inference"]["value"] * 100
    assert joules == pytest.approx(run.devices["npu0"]["energy_joules"]["value"], rel=0.1)


def test_loading_does_not_dilute_inference(accelstat, load_then_infer):
    run = load_then_infer(0, "gpu:55", seconds=4, compute=0.8)
    assert (run.verdict, run.status) == ("in phase infer: ran on gpu0 (compute), not on npu0", 0)
    _, load, infer = run.report["phases"]
    truth = [run.load_seconds, run.wall - run.load_seconds]
    assert [load["seconds"], infer["seconds"]] == pytest.approx(truth, rel=0.15)
    assert load["devices"][0]["used"] != "yes" and "count" not in load
    gpu = infer["devices"][0]
    assert 0.65 <= gpu["busy_seconds"]["value"] / (run.seconds - run.load_seconds) <= 0.81
    assert gpu["peak_memory_bytes"] == {"value": GIB, "attribution": "own"}
    assert infer["seconds_per_inference"] == pytest.approx(infer["seconds"] / 100, rel=1e-4)
    # The simulated GPU draws 15.9 W times its highest load, which was a transcode's 25 %.
    watts = infer["joules_per_inference"]["value"] / infer["seconds_per_inference"]
    assert watts == pytest.approx(15.9 * (0.8 - 0.25), abs=1.5)

    whole = {key: value for key, value in run.report.items() if key != "phase"}
    assert accelstat.run("report", "--expect=gpu:55", "-", input=json.dumps(whole)).returncode == 3
    assert accelstat.run("report", "--phase=load", "--expect=gpu:55", run.saved).returncode == 3
    assert "--expect=gpu:55: NOT MET" in accelstat.output("report", "--phase=load", run.saved)


def test_the_manuals_context_manager(accelstat, tmp_path):
    code = example_with("contextmanager").partition("\nwith ")[0]
    code += """
import time
for count in (3, 4):
    with phase("warm up", count):
        time.sleep(1)
    time.sleep(0.1)
"""
    _, report, phases = run_script(accelstat, tmp_path, code, shell=sys.executable)
    assert list(phases) == ["(start)", "warm up", "other"]
    assert (phases["warm up"]["spans"], phases["warm up"]["count"]) == (2, 7)
    # A mark gets its time when accelstat reads it, which a busy machine delays.
    assert 1.25 < phases["warm up"]["seconds"] < report["wall_seconds"]
    total = sum(phase["seconds"] for phase in phases.values())
    assert total == pytest.approx(report["wall_seconds"], abs=0.1)


def test_the_manuals_notebook_cell(accelstat, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(accelstat.binary.parent), prepend=":")
    exec(example_with("--attach"), {"model": lambda batch: None, "batch": None})
    assert "Verdict: " in capsys.readouterr().out


def test_a_command_without_marks_has_no_phases(accelstat, tmp_path):
    result, report, phases = run_script(accelstat, tmp_path, "true", "--phase=a", "--expect=gpu")
    assert (result.returncode, phases, report["expectation"]["met"]) == (1, {}, "cannot_tell")
    assert "accelstat: there is no phase 'a'" in result.stderr


def test_lines_as_people_write_them(accelstat, tmp_path):
    script = r"""
        mark() { printf "$1" >>"$ACCELSTAT_PHASES"; }
        mark '\357\273\277load\r\n\n'; mark ' infer\t20 \r\n'; mark 'none 0\n'
        mark 'half 1.5\n'; mark 'minus -1\n'; mark 'vast 99999999999999999999999\n'
        head -c 1000000 /dev/zero >>"$ACCELSTAT_PHASES"; mark '\n'
        mark '=<b>\033[2J\377 2\n'; sleep 2
        echo replaced >"$ACCELSTAT_PHASES"; mark unfinished
    """
    result, report, phases = run_script(accelstat, tmp_path, script)
    odd = "=<b>\\x1b[2J\\xff"
    assert {name: phase.get("count") for name, phase in phases.items()} == dict.fromkeys(
        ["(start)", "load", "half", "minus", "vast", "(unnamed)", "replaced"]
    ) | {"infer": 20, "none": 0, odd: 2}
    assert "seconds_per_inference" not in phases["none"]
    assert (result.returncode, "\x1b" in result.stderr) == (0, False)
    assert [note[:13] for note in report["notes"][-2:]] == ["4 lines in $A", "The last line"]

    table = accelstat.output("report", "--format=csv", tmp_path / "run.json")
    assert "'" + odd in {row["name"] for row in csv.DictReader(io.StringIO(table))}
    assert "<b>" not in accelstat.output("report", "--format=html", tmp_path / "run.json")


def test_names_beyond_the_limit_share_a_phase(accelstat, tmp_path):
    _, _, phases = run_script(accelstat, tmp_path, 'seq -f step%g 100 >>"$ACCELSTAT_PHASES"')
    assert (len(phases), phases["(other)"]["spans"]) == (1 + 64 + 1, 100 - 64)
    assert phases["step1"]["approximate"]


@pytest.mark.parametrize("source", ["yes", "cat /dev/zero"])
def test_a_flood_neither_blocks_the_command_nor_stays_on_disk(accelstat, tmp_path, source):
    script = f"""
        {source} | head -c 70000000 >>"$ACCELSTAT_PHASES" || exit 9
        while [ -s "$ACCELSTAT_PHASES" ]; do sleep 0.1; done
    """
    result, report, phases = run_script(accelstat, tmp_path, script)
    assert (result.returncode, phases) == (0, {})
    assert "too much" in report["notes"][-1]


def test_a_mark_never_fails_where_no_file_can_be_made(accelstat, tmp_path):
    variables = {"TMPDIR": str(tmp_path / "missing")}
    command = ["--baseline=0", "sh", "-c", 'echo a >>"$ACCELSTAT_PHASES"']
    assert accelstat.run("run", *command, variables=variables).returncode == 0
    result = accelstat.run("run", "--phase=a", *command, variables=variables)
    assert (result.returncode, f"phases in {tmp_path}/missing" in result.stderr) == (1, True)
