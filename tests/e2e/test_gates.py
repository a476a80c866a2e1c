"""Which profiles `run` and `report` read, and --max_cpu_share."""

import json

import pytest

from .profile_files import write_profile
from .staged import end_all, program, staged_run

ON_CPU = [("conv", "Conv", "CPU", 700)]
ON_NPU = [("conv", "Conv", "VSINPU", 700)]
# 400 µs of 1000 µs are on the CPU.
MIXED = [("conv", "Conv", "VSINPU", 600), ("up", "Resize", "CPU", 400)]
# 10 % is on the CPU, and Core ML may have put the rest there too.
DELEGATED = [("conv", "Conv", "CoreML", 900), ("up", "Resize", "CPU", 100)]


def run_script(accelstat, folder, script, *flags):
    flags = ["--baseline=0", "--output=model_report.json", "--overwrite", *flags]
    result = accelstat.run("run", *flags, "sh", "-c", script, cwd=folder)
    return result, json.loads((folder / "model_report.json").read_text())


@pytest.mark.parametrize(
    "nodes, limit, status",
    [
        (MIXED, "40", 0),
        (MIXED, "39.9%", 3),
        (ON_NPU, "0", 0),
        (ON_CPU, "99", 3),
        (DELEGATED, "5", 3),
        (DELEGATED, "50", 4),
        (DELEGATED, "100", 0),
    ],
)
def test_the_gate_on_the_cpus_share(accelstat, tmp_path, nodes, limit, status):
    file = write_profile(tmp_path / "profile.json", nodes)
    saved = tmp_path / "report.json"
    result = accelstat.run("report", f"--max_cpu_share={limit}", f"--output={saved}", file)
    assert (result.returncode, result.stderr) == (status, "")
    answer = {0: "yes", 3: "no", 4: "cannot_tell"}[status]
    assert json.loads(saved.read_text())["max_cpu_share"]["met"] == answer
    # Only a gate on this command line sets the status.
    assert f"--max_cpu_share={limit.rstrip('%')}%: " in accelstat.output("report", saved)


def test_the_gate_cannot_tell_from_a_part_of_a_profile_or_from_none(accelstat, tmp_path):
    text = write_profile(tmp_path / "profile.json", ON_NPU).read_text()
    recording = accelstat.output("record", "--count=2", "--interval=100ms", "-")
    for content in (text[: text.rindex("Conv")], recording):
        assert accelstat.run("report", "--max_cpu_share=5", "-", input=content).returncode == 4


def test_report_merges_profiles_and_joins_them_to_a_run(accelstat, tmp_path):
    encoder = write_profile(tmp_path / "encoder.json", ON_CPU, runs=9)
    decoder = write_profile(tmp_path / "decoder.json", ON_CPU, runs=3)
    _, run = run_script(accelstat, tmp_path, "true")
    saved = tmp_path / "model_report.json"
    both = json.loads(accelstat.output("report", "--format=json", encoder, saved, decoder, encoder))
    assert (both["command"], both["verdict"]) == (run["command"], run["verdict"])
    assert [session["runs"] for session in both["profile"]["sessions"]] == [9, 3]

    (tmp_path / "copy.json").write_text(saved.read_text())
    result = accelstat.run("report", saved, tmp_path / "copy.json")
    assert (result.returncode, "accelstat diff" in result.stderr) == (1, True)
    assert accelstat.run("report", f"--output={decoder}", encoder, decoder).returncode == 2


def test_run_reads_every_profile_that_the_command_wrote(accelstat, tmp_path):
    write_profile(tmp_path / "a", ON_CPU, runs=9)
    write_profile(tmp_path / "b", ON_CPU, runs=3)
    write_profile(tmp_path / "model_0.json", ON_NPU)
    script = """
        cp a model_1.json; cp b model_2.json
        echo '{"classes": 10}' >model_config.json; : >model.log; mkfifo model.pipe
    """
    result, report = run_script(accelstat, tmp_path, script, "--profile=model", "--max_cpu_share=9")
    assert result.returncode == 3, result.stderr
    sessions = [(one["file"], one["runs"]) for one in report["profile"]["sessions"]]
    assert sessions == [("model_1.json", 9), ("model_2.json", 3)]


@pytest.mark.parametrize("pattern", ["model", "model_0.json", "model_*.json"])
def test_run_refuses_a_profile_from_before_the_run(accelstat, tmp_path, pattern):
    write_profile(tmp_path / "model_0.json", ON_CPU)
    result, report = run_script(accelstat, tmp_path, "true", f"--profile={pattern}")
    assert (result.returncode, "profile" in report) == (1, False)
    assert "model_0.json was written before it started" in result.stderr

    write_profile(tmp_path / "new", ON_CPU, runs=5)
    result, report = run_script(accelstat, tmp_path, "cp new model_0.json", f"--profile={pattern}")
    assert (result.returncode, report["profile"]["runs"]) == (0, 5)


def test_a_session_that_left_an_empty_profile_is_a_failure(accelstat, tmp_path):
    write_profile(tmp_path / "a", ON_CPU)
    script = "cp a model_1.json; : >model_2.json"
    result, report = run_script(accelstat, tmp_path, script, "--profile=model")
    assert (result.returncode, report["profile"]["runs"]) == (1, 3)
    assert "accelstat: cannot read model_2.json: the file is empty" in result.stderr


@pytest.mark.parametrize(
    "nodes, load, status, disagreement",
    [
        (ON_NPU, 0, 4, "places operators on VSINPUExecutionProvider, but no such accelerator"),
        (ON_CPU, 0.6, 3, "places every operator on the CPU, but sh used npu0"),
        (ON_NPU, 0.6, 0, ""),
    ],
)
def test_a_disagreement_with_the_devices_comes_first(
    accelstat, simulate, tmp_path, nodes, load, status, disagreement
):
    laptop = simulate("155h")
    end_all(laptop, "python3", "whisper")

    def work(process):
        write_profile(tmp_path / "model.json", nodes)
        if load:
            process.open(laptop.devices[1], 1 << 20, npu=load)

    flags = [f"--profile={tmp_path}/model", "--max_cpu_share=5", "--baseline=500ms"]
    run = staged_run(accelstat, laptop, program(laptop, work), *flags, seconds=1)
    assert run.status == status
    assert run.verdict.startswith("the profile and the devices disagree; ") == bool(disagreement)
    assert disagreement in " ".join(run.text.split("\n\n")[1].split())
