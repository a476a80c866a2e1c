"""What accelstat says when a device vanishes, a probe sticks, or a process hangs."""

import json
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from ..simulator.machines import MACHINES
from .programs import eventually

TESTS = Path(__file__).parents[1]
PRESENT = "accel_device_present"


@contextmanager
def hanging(path):
    """Makes each read of a file hang, until the block ends."""
    pipe, kept = path.with_name("pipe"), path.with_name("kept")
    os.mkfifo(pipe)
    with open(pipe, "r+b", buffering=0):
        shutil.copy(path, kept)
        pipe.replace(path)
        yield
        kept.replace(path)


@pytest.fixture
def laptop(root):
    """Its clock moves only when the test says so, and so its files can be replaced."""
    machine = MACHINES["155h"](root)
    machine.advance(0)
    return machine


def named(machine, name):
    return next(process for process in machine.processes if process.name == name)


def present(server):
    return server.metrics().by("device", PRESENT)


def test_a_device_that_comes_and_goes_shows_in_the_metrics_and_the_log(accelstat, laptop, root):
    link, aside = root / "sys/class/accel/accel0", root / "accel0"
    laptop.end(named(laptop, "whisper"))
    shutil.rmtree(root / "sys/bus/pci/devices")
    link.rename(aside)
    server = accelstat.serve("--rootfs", root, "--interval=100ms")
    eventually(lambda: present(server) == {"gpu0": 1})
    aside.rename(link)
    eventually(lambda: present(server) == {"gpu0": 1, "npu0": 1})
    link.rename(aside)
    metrics = server.metrics_when(lambda m: m.by("device", PRESENT) == {"gpu0": 1, "npu0": 0})
    assert not metrics.find("accel_device_info", device="npu0")
    aside.rename(link)
    eventually(lambda: present(server) == {"gpu0": 1, "npu0": 1})
    lines = [line for line in server.stop() if line.startswith("device npu0 (")]
    assert [line.partition("0000:00:0b.0) ")[2] for line in lines] == [
        "has appeared",
        "has vanished",
        "is back",
    ]


def test_an_unplugged_device_is_missing(accelstat, laptop, root):
    server = accelstat.serve("--rootfs", root, "--interval=100ms")
    eventually(lambda: present(server) == {"gpu0": 1, "npu0": 1})
    laptop.end(named(laptop, "whisper"))
    laptop.devices[1].unplug()
    eventually(lambda: present(server) == {"gpu0": 1, "npu0": 0})
    assert server.snapshot()["missing_devices"] == ["npu0"]


def test_a_probe_that_sticks_and_recovers_is_logged_once_each_way(accelstat, laptop, root):
    server = accelstat.serve("--rootfs", root, "--interval=100ms", "--probes=host")
    with hanging(root / "proc/meminfo"):
        eventually(lambda: server.metrics().value("accel_probe_up", probe="host") == 0)
        server.metrics()
    eventually(lambda: server.metrics().find("accel_host_memory_total_bytes"))
    down, up = server.stop()
    assert down.startswith("probe host is down: a read has not returned")
    assert up == "probe host is up again"


@pytest.mark.parametrize("file", ["fdinfo/3", "cmdline"])
def test_a_process_that_hangs_is_named_and_costs_only_itself(accelstat, simulate, root, file):
    laptop = simulate("155h")  # On a machine that stands still, the GPU's counts seem stalled.
    shell = named(laptop, "gnome-shell")
    with laptop.lock:
        shell.clients[3].loads.clear()  # The simulator no longer rewrites its fdinfo.
    hang = f"gnome-shell (pid {shell.pid}): a read of /proc/{shell.pid}/{file} has not returned"
    with hanging(root / f"proc/{shell.pid}/{file}"):
        assert hang in accelstat.run("doctor", "--rootfs", root).stdout.replace("\n", " ")
        server = accelstat.serve("--rootfs", root, "--interval=100ms")
        metrics = server.metrics_when(
            lambda found: found.find("accel_device_utilization_ratio", device="gpu0")
            and set(found.by("probe", "accel_probe_up").values()) == {1}
            and bool(found.find("accel_device_busy_incomplete")) == (file != "cmdline")
        )
        assert metrics.find("accel_process_attached", process="gnome-shell")
        assert metrics.value("accel_process_memory_bytes", process="python3") == 4300 << 20
        assert metrics.find("accel_process_busy_seconds_total", process="python3")
        assert metrics.find("accel_process_cpu_seconds_total", process="gnome-shell")
    eventually(lambda: "has not returned" not in json.dumps(server.snapshot()))
    lines = [line for line in server.stop() if not line.startswith(("probe", "device"))]
    assert lines == [f"hung processes: {hang}", "no process hangs any more"]


def test_a_hung_process_has_no_figures_and_does_not_block_the_exit(accelstat, laptop, root):
    with hanging(root / f"proc/{named(laptop, 'python3').pid}/fdinfo/3"):
        server = accelstat.serve("--rootfs", root, "--interval=100ms")
        metrics = server.until("accel_process_attached", process="python3")
        assert not metrics.find("accel_process_busy_seconds_total", process="python3")
        assert metrics.find("accel_process_busy_seconds_total", process="gnome-shell")
        server.stop()


@pytest.mark.parametrize("item", ["{}", "{}" + " " * 16], ids=["dense", "padded"])
@pytest.mark.parametrize(
    "command, original",
    [
        ("show --replay", "recordings/version-1.jsonl"),
        ("report", "recordings/version-1.jsonl"),
        ("report", "reports/version-1.json"),
    ],
)
def test_a_line_of_empty_objects_is_refused(accelstat, tmp_path, command, original, item):
    line = json.loads((TESTS / original).read_text().splitlines()[0]) | {"devices": "here"}
    items = ",".join([item] * ((2 << 20) // (len(item) + 1)))
    file = tmp_path / "large.json"
    file.write_text(json.dumps(line, separators=",:").replace('"here"', f"[{items}]") + "\n")
    result = accelstat.run(*command.split(), file)
    assert result.returncode == 1
    assert ("too many values" if item == "{}" else "'devices' is damaged") in result.stderr
