"""When NVML or a GPU fails, that figure is absent, the rest is served, and the cause is given."""

import pytest

from ..simulator.device import GIB
from ..simulator.nvidia_gpu import GET, RESERVED_BYTES
from .nvidia_node import Node, causes, loads
from .programs import eventually

pytestmark = [pytest.mark.linux, pytest.mark.loads_libraries]
NOT_SUPPORTED, GPU_IS_LOST, VERSION_MISMATCH = 3, 15, 18
ENERGY = "accel_energy_joules_total"


@pytest.fixture
def node(accelstat, root, cleanup):
    return Node(accelstat, root, cleanup)


@pytest.mark.parametrize("content", [None, b"not a library"], ids=["missing", "corrupt"])
def test_without_the_library_the_cards_and_their_holders_are_listed(node, content):
    node.nvml.path.unlink()
    if content:
        node.nvml.path.write_bytes(content)
    snapshot = node.snapshot()
    assert loads(snapshot) == [None, None]
    assert [sorted(p["busy_unknown"]) for p in snapshot["processes"]] == [["gpu0", "gpu1"]] * 2
    doctor = " ".join(node.accelstat.run("doctor", variables=node.variables).stdout.split())
    assert f"cannot load {node.nvml.path}" in doctor and "--nvml" in doctor


def test_version_mismatch_ends_when_the_driver_is_reloaded(node):
    node.inject({"nvmlInit_v2.error": [VERSION_MISMATCH]}, "nvml")
    server = node.serve()
    snapshot = server.snapshot_when(lambda snapshot: "figures" in causes(snapshot))
    assert loads(snapshot) == [None, None]
    assert "version differs from that of the loaded driver" in causes(snapshot)["figures"]
    with open(f"/proc/{server.process.pid}/maps") as maps:  # A new library must be able to load.
        assert eventually(lambda: maps.seek(0) or "libnvidia-ml" not in maps.read())
    node.inject({}, "nvml")
    server.snapshot_when(lambda snapshot: loads(snapshot) == [0.5, 0.5])


def test_old_library_lacks_only_the_figures_that_have_no_older_call(node):
    newer = ["MemoryInfo_v2", "TemperatureV", "CurrentClocksEventReasons", "TotalEnergyConsumption"]
    node.nvml.install(without=[GET + name for name in newer] + ["nvmlGpmQueryDeviceSupport"])
    snapshot = node.snapshot("1s")
    device = snapshot["devices"][0]
    assert device["memory"][0]["used_bytes"] == 2 * GIB + RESERVED_BYTES
    assert (device["temperatures_celsius"]["gpu"], device["throttled"]["thermal"]) == (55, False)
    assert device["power_watts"] == pytest.approx(70 + 630 * 0.54) and device["energy_joules"] > 0
    assert not device.get("activity_ratios")
    assert "nvmlGpmQueryDeviceSupport: missing from this NVML" in causes(snapshot)["SM activity"]


def test_unsupported_calls_cost_only_their_figures(node):
    calls = ["EnforcedPowerLimit", "ClockInfo", "ProcessUtilization", "PowerUsage"]
    node.inject({f"{GET}{name}.error": [NOT_SUPPORTED] for name in calls})
    snapshot = node.snapshot("1s")
    device = snapshot["devices"][0]
    assert loads(snapshot) == [0.5, 0.5]
    assert not device["clocks"] and "power_limit_watts" not in device
    assert device["power_watts"] > 0  # From the energy counter.
    assert causes(snapshot).keys() == {"power", "power limit", "clocks", "time per process", "fans"}
    assert "not supported by this GPU" in causes(snapshot)["clocks"]
    assert [list(p.get("busy_unknown", {})) for p in snapshot["processes"]] == [["gpu0"], []]


def test_call_that_hangs_costs_only_its_figure_and_does_not_delay_the_exit(node):
    server, hang = node.serve(), {f"{GET}TemperatureV.hangs": []}
    server.snapshot_when(lambda snapshot: loads(snapshot) == [0.5, 0.5])
    node.inject(hang)
    snapshot = server.snapshot_when(lambda snapshot: "temperature" in causes(snapshot))
    assert "has not returned" in causes(snapshot)["temperature"]
    assert [bool(d["temperatures_celsius"]) for d in snapshot["devices"]] == [False, True]
    assert loads(snapshot) == [0.5, 0.5]
    node.inject({})
    server.snapshot_when(lambda snapshot: snapshot["devices"][0]["temperatures_celsius"])
    node.inject(hang)
    server.snapshot_when(lambda snapshot: "temperature" in causes(snapshot))
    node.machine.tree.write("/run/accelstat/release-nvidia", b"")
    server.snapshot_when(lambda snapshot: "cannot let go" in causes(snapshot).get("figures", ""))
    server.stop()


def test_gpu_that_falls_off_the_bus_is_unhealthy_and_not_idle(node):
    server = node.serve()
    server.until("accel_hardware_errors_total", device="gpu0", error_type="xid_fatal")
    with node.machine.lock:
        node.gpu.xids += [31, 79]
        node.inject({"error": [GPU_IS_LOST]})
    server.snapshot_when(lambda snapshot: snapshot["devices"][0].get("last_error_code") == 79)
    snapshot = server.snapshot_when(lambda snapshot: loads(snapshot) == [None, 0.5])
    lost, other = snapshot["devices"]
    assert (lost["unhealthy"], other["unhealthy"]) == ({"lost": True}, {"lost": False})
    assert lost["hardware_errors"] == {"xid_application": 1, "xid_fatal": 1, "xid_other": 0}
    assert "fallen off the bus" in causes(snapshot)["figures"]
    server.snapshot_when(lambda s: "gpu0" in s["processes"][0].get("busy_unknown", {}))


def test_energy_counter_that_restarts_neither_falls_nor_jumps(node):
    start = node.gpu.joules
    server, seen = node.serve(), []
    with node.machine.lock:
        before, node.gpu.joules = node.gpu.joules - start, 0
    first = server.until(ENERGY, device="gpu0").value(ENERGY, device="gpu0")

    def has_grown():
        seen.append(server.metrics().value(ENERGY, device="gpu0"))
        return seen[-1] > first + 500

    eventually(has_grown)
    assert seen == sorted(seen) and seen[-1] <= before + node.gpu.joules


@pytest.mark.parametrize(
    "lengths, fits", [([150, 400, 700], True), ([200, 500, 1100, 2300], False)]
)
def test_process_list_that_grows_between_calls(node, lengths, fits):
    node.inject({f"{GET}ComputeRunningProcesses_v2.lengths": lengths})
    snapshot = node.snapshot()
    (job,) = (process for process in snapshot["processes"] if process["process"] == "train0")
    (use,) = job["devices"]
    assert [region["bytes"] for region in use["memory"]] == ([2 * GIB] if fits else [])
    assert ("kept growing" in causes(snapshot).get("memory per process", "")) != fits
    assert loads(snapshot) == [0.5, 0.5]


def test_operator_can_make_accelstat_let_go_of_the_driver(node):
    server = node.serve()
    server.until("accel_activity_ratio")
    assert node.nvml.count("open")
    node.machine.tree.write("/run/accelstat/release-nvidia", b"")
    snapshot = server.snapshot_when(lambda s: "has let go" in causes(s).get("figures", ""))
    assert (node.nvml.count("open"), loads(snapshot)) == (0, [None, None])
    node.machine.tree.remove("/run/accelstat/release-nvidia")
    server.snapshot_when(lambda snapshot: loads(snapshot) == [0.5, 0.5])
