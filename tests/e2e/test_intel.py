import os
import re
import shutil
import time

import pytest

from ..simulator.device import GIB, MIB
from ..simulator.machines import arc_node
from .programs import eventually, watch_opens

NOBODY = 65534


def test_laptop_shows_compute_render_npu_and_the_models_memory(accelstat, simulate, root):
    simulate("155h")
    table = accelstat.output("--rootfs", root, "--interval=2s")
    loads = re.search(
        r"compute (\d+)%  render (\d+)%.*^npu0 .*?(\d+)% +812 MiB", table, re.M | re.S
    )
    assert [int(load) for load in loads.groups()] == pytest.approx([72, 8, 35], rel=0.2)
    assert re.search(r"user +python3 chat\.py +gpu0 +compute \d+% +4\.2 GiB", table)
    assert max(map(len, table.splitlines())) <= 80 and len(table.splitlines()) <= 24


@pytest.mark.parametrize(("name", "memory"), [("155h-6.5", "-"), ("155h-6.8", "4.2 GiB")])
def test_older_kernels_show_what_they_have_and_doctor_says_why(
    accelstat, simulate, root, name, memory
):
    simulate(name)
    table = accelstat.output("--rootfs", root)
    assert re.search(rf"chat\.py +gpu0 +compute \d+% +{memory} ", table)
    assert re.search(r"^npu0 .* awake \d+% ", table, re.M)
    doctor = accelstat.output("doctor", "--rootfs", root)
    assert re.search(r"absent +busy time: .*\n.*too old", doctor)
    assert ("6.8 is needed" in doctor) == (memory == "-")


def test_two_cards_are_shared_by_pods(accelstat, simulate, root):
    simulate("arc-node")
    metrics = accelstat.serve("--rootfs", root).until("accel_process_memory_bytes")
    cards = {s.labels["device"]: s.labels["model"] for s in metrics.find("accel_device_info")}
    assert cards == {"gpu0": "Arc A770", "gpu1": "Arc B580"}
    held = {
        tuple(s.labels[key] for key in ("device", "namespace", "pod", "container")): s.value
        for s in metrics.find("accel_process_memory_bytes", location="device")
    }
    assert held == {
        ("gpu0", "ml", "llm-0", "server"): 11 * GIB,
        ("gpu1", "ml", "llm-0", "server"): 7 * GIB,
        ("gpu1", "ml", "embed-5d9c7-x2k8p", "ovms"): 1500 * MIB,
        ("gpu0", "home", "frigate-0", "frigate"): 260 * MIB,
    }


def test_card_that_is_unplugged_goes_and_the_other_keeps_its_name(accelstat, simulate, root):
    machine = simulate("arc-node")
    server = accelstat.serve("--rootfs", root, "--interval=200ms")
    with machine.lock:
        card = machine.devices.pop(0)
        card.fdinfo = lambda client: {}
        card.unplug()
    server.wait_for_sample()  # A read during the unplugging may fail.
    metrics = server.metrics_when(lambda found: not found.find("accel_device_info", device="gpu0"))
    assert metrics.value("accel_device_info", model="Arc B580", device="gpu1") == 1
    assert metrics.value("accel_process_attached", device="gpu0", pod="llm-0") == 0
    assert [s.value for s in metrics.find("accel_probe_up")] == [1, 1, 1]


@pytest.mark.linux
def test_real_perf_event_open_reads_the_cpu_clock_as_a_full_engine(accelstat, simulate, root):
    tree = simulate("155h").tree
    files = {"type": 1, "cpumask": min(os.sched_getaffinity(0))}
    files |= {f"events/{engine}-busy": "config=0x0" for engine in ("ccs0", "vcs0", "vcs1")}
    for name, value in files.items():
        path = tree.path(f"/sys/bus/event_source/devices/i915/{name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{value}\n")
    first = accelstat.output("doctor", "--rootfs", root)
    if refusal := re.search(
        "engine counters: .*perf counters: (.*not (permitted|implemented)|permission denied)",
        first,
    ):
        pytest.skip(f"perf_event_open is refused here: {refusal[1]}")

    started = time.monotonic()
    engines = {
        e["engine"]: e for e in accelstat.snapshot("--rootfs", root)["devices"][0]["engines"]
    }
    for name in ("compute", "video"):
        assert engines[name]["basis"] == "measured"
        assert engines[name]["busy_ratio"] == pytest.approx(1, abs=0.03)
        assert 0.9 < engines[name]["busy_seconds"] < time.monotonic() - started
    assert engines["render"]["basis"] == "clients"


@pytest.mark.linux
def test_no_waking_file_of_a_suspended_gpu_is_opened(accelstat, root, cleanup):
    machine = arc_node(root)
    for card in machine.devices:
        for client in card.clients:
            client.loads = {}
    machine.advance(0)
    machine.advance(60)
    i915, xe = (machine.tree.path(card.folder) for card in machine.devices)
    patterns = {
        i915: ["**/rc6_residency_ms", "**/throttle_reason_*", "hwmon/*/*"],
        xe: ["tile0/*/freq0/**/*", "tile0/*/gtidle/*", "hwmon/*/*"],
        root: ["dev/dri/*"],
    }
    waking = {
        p for base, globs in patterns.items() for g in globs for p in base.glob(g) if p.is_file()
    }
    waking |= {p for p in root.glob("proc/*/fdinfo/*") if "\txe\n" in p.read_text()}
    opened = watch_opens(waking, cleanup)

    server = accelstat.serve("--rootfs", root, "--interval=100ms")
    accelstat.output("doctor", "--rootfs", root)
    time.sleep(1)
    metrics = server.until("accel_device_utilization_ratio")
    assert opened() == set()
    assert [s.value for s in metrics.find("accel_device_utilization_ratio")] == [0, 0]
    assert len(metrics.find("accel_engine_busy_seconds_total", engine="compute")) == 2

    for folder in (i915, xe):
        (folder / "power/runtime_status").write_text("active\n")
    assert eventually(opened)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be two users")
def test_without_root_own_processes_show_and_one_line_says_what_is_missing(
    accelstat, simulate, root
):
    machine = simulate("155h")
    with machine.lock:
        for process in machine.processes:
            folder = machine.tree.path(process.folder) / "fd"
            folder.chmod(0o500)
            if process.name == "python3":
                os.chown(folder, NOBODY, NOBODY)
        machine.tree.path(machine.devices[0].node).chmod(0o660)
    for part in accelstat.binary.parent.glob(accelstat.binary.name + "*"):
        shutil.copy(part, root)
    accelstat.binary = root / accelstat.binary.name
    as_nobody = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
    table = accelstat.output("--rootfs", root, **as_nobody)
    assert "chat.py" in table and "gnome-shell" not in table
    assert re.search(r"^gpu0 .* ≥\d+%", table, re.M)
    assert len(re.findall(r"^More privilege would add: .*all processes", table, re.M)) == 1
    doctor = accelstat.output("doctor", "--rootfs", root, **as_nobody)
    assert re.search(r"denied +access for workloads: .*\n.*usermod -aG render", doctor)
