"""`report` and `run --profile`, and the files that they write."""

import collections
import csv
import io
import json
import re
from pathlib import Path

import pytest

from .profile_files import write_profile
from .staged import end_all, program, staged_run

TESTS = Path(__file__).parents[1]
ONNX_PYTHON = TESTS.parent / ".deps/conda/onnxruntime/bin/python"
NAMES = ["</script><img src=x onerror=alert(1)>", "=cmd|'/C calc'!A0", 'a,"b"\x1b[2J', "<!--run-->"]


def report_on(accelstat, file, *flags, **options):
    return json.loads(accelstat.output("report", "--format=json", file, *flags, **options))


@pytest.fixture
def profile(tmp_path):
    """Constructed: three runs, each with 600 µs on an NPU and four nodes of 100 µs on the CPU."""
    nodes = [("fused", "Fused", "Neuron", 600)] + [(n, "Resize", "CPU", 100) for n in NAMES]
    return write_profile(tmp_path / "profile.json", nodes)


def test_what_fell_back_to_the_cpu_comes_first(accelstat, profile):
    text = accelstat.output("report", profile)
    assert text.splitlines()[0] == (
        "Verdict: ran on NeuronExecutionProvider (60% of the time); "
        "4 nodes fell back to the CPU (40% of the time)"
    )
    assert re.findall(r"^(.*):$", text, re.M)[0] == "Fell back to the CPU"
    assert re.search(r"^Resize +4 +400 µs +40% +400 µs$", text, re.M)
    assert "\x1b" not in text and max(map(len, text.splitlines()[1:])) <= 80


def test_names_are_escaped_in_csv(accelstat, profile):
    rows = list(csv.DictReader(io.StringIO(accelstat.output("report", "--format=csv", profile))))
    nodes = {r["name"]: float(r["value"]) for r in rows if r["row"] == "by_node"}
    names = [NAMES[0], "'" + NAMES[1], 'a,"b"\\x1b[2J', NAMES[3]]
    assert nodes == {"fused": 600e-6} | dict.fromkeys(names, 100e-6)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\t", "    ").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(accelstat, captures, tmp_path, save):
    files = sorted(set((captures / "operators").iterdir()) - {captures / "operators/SOURCES.md"})
    assert len(files) >= 9
    for file in files:
        (tmp_path / "saved").write_bytes(save(file.read_text()))
        ours, clean = (report_on(accelstat, f) for f in (tmp_path / "saved", file))
        assert ours["verdict"] == clean["verdict"], file
        assert ours["profile"]["types"] == clean["profile"]["types"], file
        assert ours["profile"]["stages"] == clean["profile"]["stages"], file


def test_a_truncated_profile_gives_its_complete_runs(accelstat, profile):
    text = profile.read_text()
    report = report_on(accelstat, "-", input=text[: text.rindex("Resize")])
    assert (report["profile"]["runs"], report["profile"]["skipped"]) == (2, 1)


@pytest.mark.parametrize("text, cause", [("", "empty"), ("hello\n", "profile")])
def test_a_file_that_is_not_a_profile(accelstat, tmp_path, text, cause):
    (tmp_path / "file").write_text(text)
    result = accelstat.run("report", tmp_path / "file")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith(f"accelstat: cannot read {tmp_path / 'file'}: ")
    assert cause in result.stderr


def test_the_input_is_never_overwritten(accelstat, profile):
    text = profile.read_text()
    assert accelstat.run("report", f"--output={profile}", "--overwrite", profile).returncode == 2
    assert profile.read_text() == text


def test_a_missing_profile_keeps_the_report_and_the_exit_status(accelstat, tmp_path):
    for status, ours in ((0, 1), (5, 5)):
        flags = ["--baseline=0", f"--profile={tmp_path}/none"]
        result = accelstat.run("run", *flags, "sh", "-c", f"exit {status}")
        assert (result.returncode, result.stderr[:8]) == (ours, "Verdict:")
        assert "there is no profile at" in result.stderr


@pytest.mark.skipif(not ONNX_PYTHON.exists(), reason="scripts/test needs micromamba to install it")
def test_a_real_model_in_the_real_onnx_runtime(accelstat, tmp_path):
    flags = [f"--profile={tmp_path}/ort", "--format=json", f"--output={tmp_path}/run"]
    command = [ONNX_PYTHON, TESTS / "e2e/onnx_model.py", tmp_path / "ort", 1]
    result = accelstat.run("run", *flags, "--", *command)
    assert result.returncode == 0, result.stderr
    report = json.loads((tmp_path / "run").read_text())
    assert report["verdict"].startswith("used no accelerator: all on the CPU")
    assert "According to the profile: ran all on the CPU" in result.stderr

    events = json.loads(Path(result.stdout.strip()).read_text())
    seconds = collections.Counter()
    for event in events:
        if event["name"].endswith("_kernel_time"):
            seconds[event["args"]["op_name"]] += event["dur"] / 1e6
    assert len(seconds) >= 3
    assert {t["type"]: t["total"] for t in report["profile"]["types"]} == pytest.approx(seconds)
    assert report["profile"]["runs"] == sum(event["name"] == "model_run" for event in events)


def test_the_summary_of_a_recording(accelstat, simulate, root, tmp_path):
    simulate("155h")
    file = tmp_path / "recording"
    # The NPU is read at most once a second, even if a late sample comes closer to the next one.
    accelstat.output("record", "--rootfs", root, "--count=4", "--interval=2s", file)
    report = report_on(accelstat, file)
    gpu, npu = report["devices"]
    loads = [device["busy_seconds"]["value"] / report["wall_seconds"] for device in (gpu, npu)]
    assert loads == pytest.approx([0.72, 0.35], abs=0.05)
    assert gpu["neighbours"][0]["process"] == "python3 chat.py"
    assert len(report["timeline"]) == 4
    assert "whisper (pid 2174)" in accelstat.output("report", file)


@pytest.mark.parametrize("name", ["report_version", "diff_version", "accelstat_version"])
def test_a_name_does_not_change_the_kind_of_a_file(accelstat, simulate, root, tmp_path, name):
    machine = simulate("155h")
    with machine.lock, machine.starting(name, cpus=0.1) as process:
        process.open(machine.devices[0], 1 << 20, compute=0.1)
    # After a late sample, the next one can follow at once, so two may span no work.
    recording = accelstat.output("record", "--rootfs", root, "--count=4", "--interval=100ms", "-")
    assert report_on(accelstat, "-", input=recording)["verdict"].startswith("busy: gpu0")
    file = write_profile(tmp_path / "profile.json", [("node", name, "CPU", 100)])
    assert report_on(accelstat, file)["profile"]["types"][0]["type"] == name


@pytest.mark.parametrize("form", ["json", "html"])
def test_a_version_1_report_loads_without_losing_fields(accelstat, form):
    file = TESTS / "reports/version-1.json"
    saved = accelstat.output("report", f"--format={form}", file)
    assert report_on(accelstat, "-", input=saved) == json.loads(file.read_text())
    result = accelstat.run("report", "-", input=saved[: saved.index('"timeline"')])
    assert (result.returncode, "cut off" in result.stderr) == (1, True)


@pytest.mark.browser
def test_the_html_report(accelstat, simulate, profile, tmp_path, page):
    laptop = simulate("155h")
    end_all(laptop, "python3", "whisper")

    def work(process):
        profile.touch()
        process.open(laptop.devices[1], 1 << 28, npu=0.6)

    appear = program(laptop, work)
    run = staged_run(accelstat, laptop, appear, f"--profile={profile}", "--expect=npu:30")
    accelstat.output("report", f"--output={tmp_path}/run.html", run.saved)
    (tmp_path / "run.json").write_text(run.saved.read_text())

    page.load((tmp_path / "run.html").as_uri())
    texts = page.texts
    assert texts("h1") == [run.verdict]
    titles = [text.split()[0] for text in texts("figure:not([hidden]) figcaption > :first-child")]
    assert titles == ["gpu0", "gpu0", "npu0", "npu0", "CPU", "DRAM"]  # Load, then memory.
    assert len(texts("canvas")) == 6
    assert {NAMES[0], NAMES[1], NAMES[3]} <= set(texts("td"))
    assert page.run("return document.images.length") == 0
    assert page.run("return performance.getEntriesByType('resource')") == []
