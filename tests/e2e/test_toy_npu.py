"""A chip that has only its folder, a line in the registry and a line in CMake shows everywhere.

The chip is tests/toy_npu/. tests/toy_npu.cmake builds it into a second binary.
"""

import copy
import csv

import pytest

from ..simulator.device import CURRENT_KERNEL, GIB
from ..simulator.host import Host
from ..simulator.machine import Machine
from ..simulator.tree import Tree
from .programs import Metrics
from .staged import end_all, program, staged_run

LOAD = 0.6
NODE = "/dev/toy0"


class ToyMachine(Machine):
    """Has one toy NPU, which is busy at LOAD while any process holds its node."""

    def __init__(self, root):
        super().__init__(Host(Tree(root), CURRENT_KERNEL, "Toy", [2_000_000] * 4, 8 * GIB))
        self.busy_seconds = 500.0
        files = {
            "toy/toy0/name": "Toy 9000",
            "devfreq/toy0/cur_freq": 800_000_000,
            "thermal/thermal_zone3/type": "toy-thermal",
            "thermal/thermal_zone3/temp": 47_500,
        }
        self.tree.write_all("/sys/class", files)
        with self.starting("detector", cpus=0.2) as self.holder:
            self.holder.hold(NODE)

    def advance_machine(self, seconds):
        super().advance_machine(seconds)
        if any(NODE in process.nodes for process in self.processes):
            self.busy_seconds += LOAD * seconds
        self.tree.write("/sys/class/toy/toy0/busy_time_us", int(self.busy_seconds * 1e6))


@pytest.fixture
def toy(accelstat):
    binary = accelstat.binary.with_name("accelstat_toy_npu")
    if not binary.exists():
        pytest.skip(f"{binary} was not built: it needs -DACCELSTAT_TESTS=ON")
    other = copy.copy(accelstat)
    other.binary = binary
    return other


@pytest.fixture
def machine(root, cleanup):
    return cleanup.enter_context(ToyMachine(root).running())


def assert_device_and_holder(metrics):
    assert metrics.find("accel_device_info", device="toy0", vendor="acme", model="Toy 9000")
    load = metrics.value("accel_device_utilization_ratio", device="toy0")
    assert load == pytest.approx(LOAD, abs=0.15)
    assert metrics.value("accel_frequency_hertz", device="toy0") == 800e6
    assert metrics.value("accel_temperature_celsius", device="toy0") == 47.5
    assert metrics.value("accel_process_attached", device="toy0", process="detector") == 1


def test_table(toy, machine, root):
    lines = toy.output("--rootfs", root).splitlines()
    assert any("toy0" in line and "Toy 9000" in line for line in lines)
    assert any("detector" in line and str(machine.holder.pid) in line for line in lines)


def test_json(toy, machine, root):
    snapshot = toy.snapshot("--rootfs", root)
    (device,), (process,) = snapshot["devices"], snapshot["processes"]
    assert (device["device"], device["model"]) == ("toy0", "Toy 9000")
    assert device["engines"][0]["busy_ratio"] == pytest.approx(LOAD, abs=0.15)
    assert process["pid"] == machine.holder.pid
    assert [(use["device"], use["attached"]) for use in process["devices"]] == [("toy0", True)]


def test_csv(toy, machine, root):
    devices = csv.DictReader(toy.output("--rootfs", root, "--format=csv").splitlines())
    assert {row["device"] for row in devices} == {"toy0"}
    text = toy.output("--rootfs", root, "--format=csv", "--fields=device,process")
    assert "toy0,detector" in text.splitlines()


def test_metrics_keep_a_holder_until_it_exits(toy, machine, root):
    server = toy.serve("--rootfs", root)
    assert_device_and_holder(server.until("accel_device_utilization_ratio", device="toy0"))

    with machine.lock:
        machine.tree.remove(f"{machine.holder.folder}/fd/101")
    server.metrics_when(lambda metrics: not metrics.total("accel_process_attached"))
    assert [process["pid"] for process in server.snapshot()["processes"]] == [machine.holder.pid]

    machine.end(machine.holder)
    server.snapshot_when(lambda snapshot: not snapshot["processes"])


def test_doctor_and_the_replay_of_its_capture(toy, machine, root, tmp_path):
    capture = tmp_path / "capture"
    text = toy.output("doctor", "--rootfs", root, f"--capture={capture}")
    assert all(word in text for word in ("toy_npu", "toy0", "busy_time_us"))
    replay = toy.output(f"--from_capture={capture}", "--format=prometheus")
    assert_device_and_holder(Metrics(replay))


def test_doctor_gives_the_probes_advice_without_the_device(toy, root):
    assert "modprobe toy" in toy.run("doctor", "--rootfs", root).stdout


@pytest.mark.parametrize("probes, names", [("toy_npu", ["toy0"]), ("-toy_npu,-other", [])])
def test_probes_flag(toy, machine, root, probes, names):
    snapshot = toy.snapshot("--rootfs", root, f"--probes={probes}")
    assert [device["device"] for device in snapshot["devices"]] == names


def test_the_main_binary_has_no_toy(accelstat):
    assert "there is no probe 'toy_npu'" in accelstat.run("--probes=toy_npu").stderr


def test_expectation_is_met_by_a_holder(toy, machine):
    end_all(machine, "detector")
    appear = program(machine, lambda process: process.hold(NODE))
    run = staged_run(toy, machine, appear, "--expect=toy:40")
    assert (run.verdict, run.status) == ("ran on toy0 (estimate)", 0)


def test_expectation_is_not_met_by_a_program_on_the_cpu(toy, machine):
    end_all(machine, "detector")
    run = staged_run(toy, machine, program(machine), "--expect=toy")
    assert run.verdict.startswith("used no accelerator")
    assert run.status == 3
