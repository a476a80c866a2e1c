"""Drivers that count a process's time late, or not at all, through the real binary."""

import json
from datetime import datetime

import pytest

from ..simulator.device import GIB, MIB
from .staged import end_all, program, staged_run


def attach(accelstat, root, target, *flags):
    result = accelstat.run("run", "--rootfs", root, f"--attach={target}", "--format=json", *flags)
    return json.loads(result.stderr), result.returncode


def test_a_count_that_stands_still_on_an_awake_gpu_is_unknown(accelstat, simulate, root):
    simulate("258v")
    snapshot = json.loads(accelstat.output("--rootfs", root, "--format=json"))
    (gpu,), (process,) = snapshot["devices"], snapshot["processes"]
    assert "utilization_ratio" not in gpu
    assert gpu["awake"][0]["ratio"] == pytest.approx(1, abs=0.05)
    assert process["busy_unknown"] == {"gpu0": "late"}
    table = accelstat.output("--rootfs", root)
    assert "unknown" in table and "idle" not in table and "once that" in table
    metrics = accelstat.output("--rootfs", root, "--format=prometheus")
    assert 'accel_process_busy_unknown{device="gpu0",reason="late",process="python3"} 1' in metrics

    report, status = attach(accelstat, root, "chat.py", "--duration=1500ms", "--expect=gpu")
    assert (report["verdict"], status) == ("used gpu0, load unknown", 0)


@pytest.mark.parametrize("expected, status", [("gpu", 0), ("gpu:50", 4)])
def test_a_count_that_is_lost_at_exit_is_never_no(accelstat, simulate, expected, status):
    machine = simulate("258v")
    end_all(machine, "python3")
    appear = program(machine, lambda process: process.open(machine.devices[0], GIB, compute=1))
    run = staged_run(accelstat, machine, appear, f"--expect={expected}")
    assert (run.verdict, run.status) == ("used gpu0, load unknown", status)


def test_a_count_that_stalls_after_a_little_work_is_only_a_lower_bound(accelstat, simulate):
    machine = simulate("258v")
    end_all(machine, "python3")

    def load_then_run(process):
        def story():
            client = process.open(machine.devices[0], GIB, compute=0.1)
            yield 0.5
            client.loads["compute"] = 1

        machine.tell(story())

    run = staged_run(accelstat, machine, program(machine, load_then_run), "--expect=gpu:50")
    assert (run.verdict, run.status) == ("ran on gpu0 (compute, time incomplete)", 4)
    assert run.devices["gpu0"]["cure"]


@pytest.fixture
def openvino(simulate):
    """The 155H, whose GPU's count of a steady model moves by 2 s every 2 s."""
    laptop = simulate("155h")
    end_all(laptop, "python3", "whisper")
    with laptop.starting("python3", "openvino.py", cpus=0.3) as process:
        process.open(laptop.devices[0], GIB, compute=1)
    laptop.advance(0.5)


def test_a_count_that_moves_in_steps_gives_a_steady_load(accelstat, openvino, root, tmp_path):
    recording = tmp_path / "recording.jsonl"
    accelstat.output("record", "--rootfs", root, "--interval=250ms", "--count=24", recording)
    snapshots = [json.loads(line) for line in recording.read_text().splitlines()]
    loads = [snapshot["devices"][0].get("utilization_ratio") for snapshot in snapshots]
    unknown = loads.count(None)
    assert None not in loads[unknown:]
    times = [datetime.strptime(s["time"], "%Y-%m-%dT%H:%M:%S.%fZ") for s in snapshots]
    longest_gap = max(after - before for before, after in zip(times, times[1:])).total_seconds()
    # The second step comes 2 s to 4 s after the start. A sample shows it up to a gap later.
    assert 2 - 2 * longest_gap <= (times[unknown] - times[0]).total_seconds() <= 4 + longest_gap
    # Each end of a step's 2 s is known only to within a gap.
    assert min(loads[unknown:]) >= 2 / (2 + 2 * longest_gap)


def test_a_count_that_moves_in_steps_stays_within_the_wall_time(accelstat, openvino, root):
    report, status = attach(accelstat, root, "openvino.py", "--duration=3700ms", "--expect=gpu:99")
    assert 1.9 <= report["devices"][0]["busy_seconds"]["value"] <= report["wall_seconds"]
    assert status in (0, 4)


def test_a_load_without_rocm_work_is_marked_as_incomplete(accelstat, simulate, root, tmp_path):
    simulate("radeon")
    flags = ["--rootfs", root, "--probes=drm,host"]
    table = accelstat.output(*flags)
    assert "≥0.2%" in table and "does not count ROCm work" in table and "idle" not in table
    assert "clients_at_least" in accelstat.output(*flags, "--format=csv")
    metrics = accelstat.output(*flags, "--format=prometheus").splitlines()
    assert 'accel_device_busy_incomplete{device="gpu0"} 1' in metrics
    assert [line for line in metrics if line.startswith("accel_process_busy_unknown")] == [
        'accel_process_busy_unknown{device="gpu0",reason="uncounted",process="ollama"} 1'
    ]
    accelstat.output("record", *flags, "--count=3", tmp_path / "recording.jsonl")
    assert "gpu0 (at least 0.2%)" in accelstat.output("report", tmp_path / "recording.jsonl")
    report, status = attach(accelstat, root, "ollama", "--duration=1s", "--expect=gpu", flags[-1])
    assert (report["verdict"], status) == ("cannot tell whether ollama used gpu0", 4)


def test_one_wake_up_is_no_work(accelstat, simulate):
    laptop = simulate("155h-6.8")
    end_all(laptop, "python3", "whisper")
    appear = program(laptop, lambda process: process.open(laptop.devices[1], MIB), cpus=1)
    run = staged_run(accelstat, laptop, appear, "--expect=npu")
    assert (run.devices["npu0"]["used"], run.status) == ("cannot_tell", 4)
    assert "kernel is too old" in run.devices["npu0"]["cure"]
