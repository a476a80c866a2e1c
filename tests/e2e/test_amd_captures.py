"""Real AMD captures through the real binary. The expected values are those of their SOURCES.md."""

import pytest
from pytest import approx

from ..simulator.amd_gpu import RyzenNpu
from ..simulator.device import CURRENT_KERNEL, GIB
from ..simulator.host import Host
from ..simulator.machine import Machine
from ..simulator.tree import Tree
from .trees import loads, sources, write_listing


@pytest.fixture
def machine(root):
    return Machine(Host(Tree(root), CURRENT_KERNEL, "capture", [2_000_000], 32 * GIB, x86=False))


@pytest.fixture
def card(machine, captures):
    """Puts a captured card into the root, and returns its folder."""

    def add(name):
        write_listing(machine.tree, "/sys/class/drm", captures / f"amd/{name}.txt")
        folder = f"/sys/class/drm/{'card0' if name == 'rx580' else 'card1'}/device"
        if (table := captures / f"amd/{name}.gpu_metrics.bin").exists():
            machine.tree.write(f"{folder}/gpu_metrics", table.read_bytes())
        machine.advance(0)
        return folder

    return add


@pytest.fixture
def read(accelstat, root):
    return lambda: accelstat.snapshot("--rootfs", root, "--interval=100ms")


def figures(device):
    found = {
        "loads": loads(device),
        "watts": device.get("power_watts"),
        "limit": device.get("power_limit_watts"),
        "celsius": device.get("temperatures_celsius"),
        "megahertz": {c["clock"]: c["hertz"] / 1e6 for c in device["clocks"]},
        "top": max((c.get("max_hertz", 0) / 1e6 for c in device["clocks"][:1]), default=0),
        "rpm": device.get("fans_rpm"),
        "memory": [(m["used_bytes"], m["total_bytes"]) for m in device["memory"]],
        "throttled": [reason for reason, on in device.get("throttled", {}).items() if on],
    }
    return {name: value for name, value in found.items() if value}


CARDS = {
    "strix-point": {
        "loads": {"gpu": 3, "video": 0},
        "watts": 1.536,
        "celsius": {"edge": 38},
        "megahertz": {"gpu": 848},
        "top": 2900,
        "memory": [(514580480, 536870912), (3946811392, 16441004032)],
    },
    "phoenix": {  # The table's 0.585 W are those of a rail that feeds the CPU's cores too.
        "loads": {"gpu": 0, "video": 0},
        "celsius": {"edge": 25},
        "megahertz": {"gpu": 800},
        "top": 2700,
        "memory": [(1272893440, 4294967296), (211398656, 31433977856)],
    },
    "rx9070": {
        "loads": {"gpu": 25, "video": 0},
        "watts": 49,
        "limit": 200,
        "celsius": {"edge": 48, "junction": 52, "mem": 72},
        "megahertz": {"gpu": 900, "memory": 1124},
        "top": 2070,
        "rpm": {"fan1": 1944},
    },
    "rx7600s": {  # Its table has the hotspot's bit set.
        "loads": {"gpu": 0, "video": 0},
        "watts": 1,
        "limit": 95,
        "celsius": {"edge": 53, "junction": 54, "mem": 60},
        "megahertz": {"gpu": 0, "memory": 96},
        "top": 1841,
        "rpm": {"fan1": 0},
    },
    "rx580": {
        "loads": {"gpu": 11},
        "watts": 41.045,
        "limit": 155,
        "celsius": {"edge": 44},
        "megahertz": {"gpu": 798.08, "memory": 1750},
        "top": 1366,
        "rpm": {"fan1": 595},
        "memory": [(536870912, 4294967296), (92377088, 8342712320)],
    },
}


@pytest.mark.parametrize("name", CARDS)
def test_card(card, read, name):
    card(name)
    snapshot = read()
    assert figures(snapshot["devices"][0]) == CARDS[name]
    package = snapshot["host"].get("package_energy_joules", {}).get("per_second")
    assert package == {"strix-point": 9.087, "phoenix": 3.103}.get(name)
    if name == "rx580":
        assert snapshot["devices"][0]["activity_ratios"] == {"memory_bandwidth": 0.02}


@pytest.mark.parametrize(
    "name, percent, watts, package, celsius, megahertz",
    [
        ("strix-point", 3, 1.536, 9.839, {"edge": 38.12}, 849),
        ("phoenix", 0.79, None, 3.401, {"edge": 25}, 800),
        ("rx9070", 25, 49, None, {"edge": 48, "junction": 52, "mem": 72}, 900),
        ("rx7600s", 0, 1, None, {"edge": 53, "junction": 54, "mem": 60}, 0),
    ],
)
def test_table_stands_in_for_missing_files(
    machine, card, read, name, percent, watts, package, celsius, megahertz
):
    folder = card(name)
    machine.tree.remove(f"{folder}/hwmon")
    machine.tree.remove(f"{folder}/gpu_busy_percent")
    snapshot = read()
    found = figures(snapshot["devices"][0])
    assert (found["loads"]["gpu"], found.get("watts")) == (approx(percent), watts)
    assert (found["celsius"], found["megahertz"]) == (celsius, {"gpu": megahertz})
    assert "throttled" not in found
    assert snapshot["host"].get("package_energy_joules", {}).get("per_second") == package


def test_npu_and_dram_of_strix(machine, card, read):
    machine.devices = [npu := RyzenNpu(machine.tree, CURRENT_KERNEL, "0000:c2:00.1")]
    npu.idle_for = 60
    card("strix-point")
    snapshot = read()
    gpu, found = snapshot["devices"]
    assert gpu["clocks"][0]["limit_hertz"] == 2900e6
    assert (loads(found), found["power_watts"]) == ({"npu": 0}, 0)
    assert found["clocks"][0]["hertz"] == 12e6
    assert [one["per_second"] for one in found["transferred_bytes"].values()] == [0, 0]
    traffic = snapshot["host"]["dram_transferred_bytes"]
    assert (traffic["read"]["per_second"], traffic["write"]["per_second"]) == (2504e6, 637e6)

    # A zero from an awake NPU may come from firmware that does not fill the field.
    npu.wake()
    machine.advance(0)
    assert loads(read()["devices"][1]) == {}


def test_topology_ties_a_rocm_process_to_its_gpu(machine, card, read, captures):
    card("rx580")
    card("strix-point")
    uevent = machine.tree.path("/sys/class/drm/card1/device/uevent").read_bytes()
    machine.tree.write("/sys/class/drm/renderD128/device/uevent", uevent)
    write_listing(machine.tree, "/sys/class/kfd", captures / "amd/strix-point.kfd.txt")
    with machine.starting("ollama") as process:
        process.hold("/dev/kfd")
    machine.tree.write(f"/sys/class/kfd/kfd/proc/{process.pid}/vram_59419", 3 * GIB)
    snapshot = read()
    (use,) = snapshot["processes"][0]["devices"]
    assert [d["bus_id"] for d in snapshot["devices"] if d["device"] == use["device"]] == [
        "0000:c1:00.0"
    ]
    assert [(m["location"], m["bytes"]) for m in use["memory"]] == [("system", 3 * GIB)]


def test_fdinfo_with_standard_keys_and_with_none(machine, read, captures):
    machine.devices = [npu := RyzenNpu(machine.tree, CURRENT_KERNEL, "0000:c2:00.1")]
    machine.advance(0)
    nodes = {"amdgpu-standard-keys": "/dev/dri/renderD128", "amdxdna-no-keys": npu.node}
    for name, node in nodes.items():
        with machine.starting(name) as process:
            process.hold(node)
        text = (captures / f"amd/fdinfo-{name}.txt").read_bytes()
        machine.tree.write(f"{process.folder}/fdinfo/101", text)
    (on_gpu,), (on_npu,) = [process["devices"] for process in read()["processes"]]
    held = {region["region"]: region["bytes"] for region in on_gpu["memory"] if region["bytes"]}
    assert held == {"vram": 45633536, "gtt": 2449408}
    assert (on_npu["attached"], on_npu["engines"], on_npu["memory"]) == (True, [], [])


@pytest.mark.parametrize(
    "damage, cause",
    [
        (lambda table: table[:100], "cut off at 100 of 264 bytes"),
        (lambda table: table[:2] + b"\x01\x06" + table[4:], "does not know version 1.6"),
        (lambda table: table[:124] + b"\xff" * 4 + table[128:], "only the power of its whole"),
    ],
)
def test_package_power_never_replaces_an_apus_missing_power(machine, card, read, damage, cause):
    path = f"{card('strix-point')}/gpu_metrics"
    machine.tree.write(path, damage(machine.tree.path(path).read_bytes()))
    snapshot = read()
    assert "power_watts" not in snapshot["devices"][0]
    assert loads(snapshot["devices"][0])["gpu"] == 3
    assert cause in sources(snapshot, "amd")["gpu0", "power"]["detail"]


def test_a_load_over_100_is_absent(machine, card, read):
    machine.tree.write(f"{card('rx9070')}/gpu_busy_percent", 655)
    snapshot = read()
    assert "gpu" not in loads(snapshot["devices"][0])
    assert "implausibly large" in sources(snapshot, "amd")["gpu0", "busy time"]["detail"]
