"""The nvidia probe and its adapter, on the stand-in for NVML."""

import time

import pytest

from ..simulator.device import GIB, MIB
from ..simulator.nvidia import with_gpus
from ..simulator.nvidia_gpu import GB10, H100, L40S, RTX_4090
from .programs import Metrics, assert_promtool_accepts
from .staged import program, staged_run

pytestmark = [pytest.mark.linux, pytest.mark.loads_libraries]
QUICKLY = "--interval=100ms"


@pytest.fixture
def one_gpu(root, cleanup):
    def make(model):
        machine, (gpu,) = with_gpus(root, "server", model)
        return cleanup.enter_context(machine.running()), gpu

    return make


def start_job(machine, gpu, load=0.5, name="train"):
    with machine.starting(name, cpus=1) as process:
        gpu.run(process, 2 * GIB, compute=load)
    machine.advance(2)
    return process


def on(machine):
    return {"variables": machine.variables | {"ACCELSTAT_ROOTFS": str(machine.tree.root)}}


def use_of(snapshot, name):
    (process,) = (process for process in snapshot["processes"] if process["process"] == name)
    (use,) = process["devices"]
    return process, use


def test_node_with_a_shared_and_a_divided_gpu(accelstat, simulate):
    text = accelstat.output("--format=prometheus", **on(simulate("h100-node")))
    assert_promtool_accepts(text)
    metrics = Metrics(text)
    assert metrics.by("bus_id", "accel_device_info", model="H100 80GB HBM3").keys() == {
        "0000:1a:00.0",
        "0000:1b:00.0",
    }
    assert metrics.by("device", "accel_memory_used_bytes") == {"gpu0": 64 * GIB, "gpu1": 20 * GIB}
    assert metrics.by("pod", "accel_process_memory_bytes") == {
        "chat-0": 60 * GIB,
        "rerank-0": 4 * GIB,
        "notebook-0": 20 * GIB,
    }
    # Each pod has both nodes open, and nvidia-persistenced has too.
    assert metrics.by("pod", "accel_process_attached", device="gpu0").keys() == {
        "chat-0",
        "rerank-0",
    }
    for device, load in (("gpu0", 0.8), ("gpu1", 0.4)):
        assert metrics.by("unit", "accel_activity_ratio", device=device) == pytest.approx(
            {"sm": 0.8 * load, "tensor": 0.4 * load, "memory_bandwidth": 0.5 * load}, abs=0.01
        )
    watts = 70 + 630 * (0.08 + 0.92 * 0.8)
    assert metrics.value("accel_power_watts", device="gpu0") == pytest.approx(watts)
    assert metrics.by("sensor", "accel_temperature_celsius", device="gpu0") == {
        "gpu": 67,
        "memory": 73,
    }
    assert metrics.find("accel_process_busy_unknown", pod="notebook-0", device="gpu1")
    assert not metrics.find("accel_process_busy_seconds_total", pod="notebook-0")


def test_table_marks_sampled_shares_and_explains_mig(accelstat, simulate):
    text = " ".join(accelstat.output(**on(simulate("h100-node"))).split())
    assert "gpu0 gpu ~" in text and "~ estimate: the driver's samples" in text
    assert "gpu1 load per process: under MIG, the driver gives no load per process" in text


def test_desktop_card_at_full_load(accelstat, one_gpu):
    machine, gpu = one_gpu(RTX_4090)
    start_job(machine, gpu, load=1)
    snapshot = accelstat.snapshot(QUICKLY, **on(machine))
    (device,) = snapshot["devices"]
    assert (device["utilization_ratio"], device["power_limit_watts"]) == (1, 450)
    assert device["fan_ratios"] == {"fan0": 1.05, "fan1": 1.05}
    assert device["temperatures_celsius"] == {"gpu": 75}  # The memory's sensor gives 0.
    assert [reason for reason, is_on in device["throttled"].items() if is_on] == ["power_cap"]
    assert {clock["clock"]: clock["hertz"] for clock in device["clocks"]}["memory"] == 10_501e6
    assert not device.get("activity_ratios")
    # The stand-in also gives a stale sample of 99 %, and one far above 100 %.
    assert [e["busy_ratio"] for e in use_of(snapshot, "train")[1]["engines"]] == [1]


def test_process_in_two_lists_has_its_memory_once(accelstat, simulate):
    _, use = use_of(accelstat.snapshot(QUICKLY, **on(simulate("rtx-laptop"))), "obs")
    assert [region["bytes"] for region in use["memory"]] == [300 * MIB]
    assert {e["engine"]: e.get("busy_ratio") for e in use["engines"]}["enc"] == 0.25


def test_unified_memory_is_the_sum_over_processes(accelstat, one_gpu):
    machine, gpu = one_gpu(GB10)
    start_job(machine, gpu)
    (device,) = accelstat.snapshot(QUICKLY, **on(machine))["devices"]
    assert device["memory"] == [{"location": "system", "basis": "clients", "used_bytes": 2 * GIB}]
    assert device["utilization_ratio"] == 0.5


def test_mig_before_hopper_has_memory_and_no_load(accelstat, one_gpu):
    machine, gpu = one_gpu(L40S)
    gpu.mig_slices = (7,)
    start_job(machine, gpu)
    snapshot = accelstat.snapshot(QUICKLY, **on(machine))
    process, use = use_of(snapshot, "train")
    assert "utilization_ratio" not in snapshot["devices"][0]
    assert process["busy_unknown"] == {"gpu0": "no_busy_time"}
    assert use["memory"][0]["bytes"] == 2 * GIB


def test_foreign_pids_are_not_booked_to_our_own_processes(accelstat, one_gpu):
    machine, gpu = one_gpu(L40S)
    machine.tree.link("/proc/self/ns/pid", "pid:[4026532999]")
    gpu.pid_offset = 37  # The job gets the pid of the next process.
    job = start_job(machine, gpu)
    with machine.starting("innocent") as innocent:
        assert innocent.pid == job.pid + gpu.pid_offset
    snapshot = accelstat.snapshot(QUICKLY, **on(machine))
    assert [process["process"] for process in snapshot["processes"]] == ["train"]
    process, use = use_of(snapshot, "train")
    assert (use["engines"], use["memory"], list(process["busy_unknown"])) == ([], [], ["gpu0"])
    assert "--pid=host" in accelstat.output("doctor", **on(machine))


def test_load_that_is_stuck_under_wsl2_is_unknown(accelstat, simulate):
    machine = simulate("wsl2")
    with machine.lock:
        machine.devices[0].stuck_at_zero = True
        machine.devices[0].restart_samples(time.time)
    machine.advance(2)
    snapshot = accelstat.snapshot(QUICKLY, **on(machine))
    (device,) = snapshot["devices"]
    assert (device["vendor"], device.get("utilization_ratio")) == ("nvidia", None)
    process, use = use_of(snapshot, "python3")
    assert (use["memory"], list(process["busy_unknown"])) == ([], ["gpu0"])


def test_run_says_what_limited_the_kernels(accelstat, one_gpu):
    machine, gpu = one_gpu(H100)
    gpu.units = (0.25, 0.1, 0.8)
    appear = program(machine, lambda process: gpu.run(process, GIB, compute=0.8))
    run = staged_run(accelstat, machine, appear, "--expect=gpu", "--baseline=1s", seconds=3)
    assert run.status == 0
    assert run.causes & {"memory_bandwidth", "tensor_cores", "small_kernels"} == {
        "memory_bandwidth",
        "small_kernels",
    }


def test_machine_without_a_card_does_not_load_the_library(accelstat, simulate):
    machine = simulate("radeon")
    variables = on(machine)["variables"] | {"LD_DEBUG": "libs"}
    assert "nvidia-ml" not in accelstat.run(QUICKLY, variables=variables).stderr
    machine.tree.folder("/sys/bus/pci/drivers/nvidia/0000:01:00.0")
    assert "nvidia-ml" in accelstat.run(QUICKLY, variables=variables).stderr
