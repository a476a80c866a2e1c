"""`doctor --capture`, and `--from_capture`."""

import json
import re
import shutil

import pytest

from ..simulator.machines import MACHINES
from ..simulator.nvidia_gpu import NvidiaDevice
from .conftest import CHECKOUT
from .test_recordings import within

KEPT = CHECKOUT / "tests/machines"


def steady(snapshot):
    """The figures that do not depend on the moment, and the loads, which nearly do not."""
    facts, loads = {"cpus": snapshot["host"]["cpus"]}, {}
    for device in snapshot["devices"]:
        name = device["device"]
        facts[name] = [
            device.get(k)
            for k in ("model", "driver", "bus_id", "clocks", "temperatures_celsius", "cores")
        ]
        facts[name].append(sorted(device))
        loads[name] = device.get("utilization_ratio", 0)
        loads[name, "watts"] = device.get("power_watts", 0) / 100
    # Where each sample names one process, the shares differ from one second to the next.
    statistical = {d["device"] for d in snapshot["devices"] if "sampling_seconds" in d}
    for process in snapshot["processes"]:
        key = process["process"], process.get("pid")
        facts[key] = [process.get(k) for k in ("script", "pod", "container", "tag", "models")]
        for use in process["devices"]:
            facts[key].append((use["device"], use["memory"]))
            if use["device"] in statistical:
                continue
            loads[key, use["device"]] = sum(
                engine.get("busy_ratio", 0) for engine in use["engines"]
            )
    return facts, loads


@pytest.mark.parametrize("name", MACHINES)
def test_capture_gives_what_the_machine_did(accelstat, simulate, root, tmp_path, name):
    machine = simulate(name)
    machine.keeps_processes, variables = True, machine.variables
    file = tmp_path / "capture.txt"
    server = accelstat.serve("--rootfs", root, variables=variables)
    said = accelstat.output("doctor", "--rootfs", root, f"--capture={file}", variables=variables)
    facts, loads = steady(server.wait_for_sample())
    server.stop()

    replayed_facts, replayed_loads = steady(accelstat.snapshot(f"--from_capture={file}"))
    assert replayed_facts == facts
    assert replayed_loads == pytest.approx(loads, abs=0.1)
    assert said.startswith(accelstat.output("doctor", f"--from_capture={file}"))
    assert NvidiaDevice.UUID not in file.read_text()
    assert not re.search(r"secret|\| simulated\n|ffffff[8c]|/home/(?!user)", file.read_text())


@pytest.mark.parametrize("file", sorted(KEPT.glob("*.capture")), ids=lambda path: path.stem)
def test_kept_capture_gives_exactly_its_expected_snapshot(accelstat, file):
    expected = json.loads(file.with_suffix(".json").read_text())
    assert expected["devices"]
    snapshot = accelstat.snapshot(f"--from_capture={file}")
    assert {key: within(value, snapshot[key]) for key, value in expected.items()} == dict.fromkeys(
        expected, True
    )


def test_private_things_are_masked(accelstat, simulate, stand_in, root, tmp_path):
    machine = simulate("arc-node")
    container = "ab" * 32
    with machine.starting(
        "python3",
        "/home/alice/run.py",
        "--key=hunter2",
        cgroup=f"/system.slice/docker-{container}.scope",
    ) as process:
        process.open(machine.devices[0], 1 << 20, compute=0.1)
        process.hold("/home/alice/diary.txt")
        machine.tree.write("/proc/version", "Linux version 6.8.0 (alice@builder.example) #1")
        machine.tree.write("/etc/docker/daemon.json", '{"data-root":"/mnt/alice","k":"hunter2"}')
        machine.tree.write("/proc/sys/kernel/hostname", "den.example.org")
        machine.tree.write("/etc/passwd", "alice:x:1000:1000:Alice Smith:/home/alice:/bin/sh")
        machine.tree.write(
            f"/mnt/alice/containers/{container}/config.v2.json",
            '{"Name":"/web","Env":["K=hunter2"]}',
        )
    with machine.starting("ovms", cgroup=machine.add_container("ml", "static-den", "c")) as process:
        process.open(machine.devices[0], 1 << 20, compute=0.1)
    with machine.starting("celery -b redis://u:hunter2@db") as process:
        process.open(machine.devices[0], 1 << 20, compute=0.1)
    line = {
        "neuron_runtime_data": [
            {"pid": 5, "neuron_runtime_tag": "on_ip-10-1-2-3", "error": 'no "/home/alice" on den'}
        ],
        "instance_info": {"instance_id": "i-0123456789abcdef0", "subnet_id": "subnet-77"},
    }
    (root / "line").write_text(json.dumps(line) + "\n")
    flags = stand_in("cat line; echo 'alice: no i-0123456789abcdef0' >&2; exec sleep 60")
    file = tmp_path / "capture.txt"
    accelstat.output("doctor", *flags, "--probes=all", f"--capture={file}")

    text = file.read_text()
    assert not re.findall(
        r"(?i)alice|smith|hunter2|diary|\bden\b|example|i-0123|subnet-77|10-1-2", text
    )
    assert '"instance_id": "masked"' in text
    (root / "neuron-monitor").write_text("#!/bin/sh\ntouch ran")
    snapshot = accelstat.snapshot(f"--from_capture={file}", cwd=tmp_path)
    seen = {
        (p.get("script"), p.get("user"), p.get("container"), p.get("pod"))
        for p in snapshot["processes"]
    }
    assert {("run.py", "user1000", "web", None), (None, "user1000", "c", "static-host")} <= seen
    assert 'no "/home/user" on host' in accelstat.output("doctor", f"--from_capture={file}")
    assert not (tmp_path / "ran").exists()


def test_tool_that_fails_replays_its_failure(accelstat, stand_in, tmp_path):
    file = tmp_path / "capture.txt"
    accelstat.output("doctor", *stand_in("echo no driver >&2; exit 3"), f"--capture={file}")
    assert "status 3. Last lines of stderr: no driver" in accelstat.output(
        "doctor", f"--from_capture={file}"
    )


@pytest.mark.linux
def test_this_machine(accelstat, tmp_path):
    file = tmp_path / "capture.txt"
    accelstat.output("doctor", f"--capture={file}")
    host = accelstat.snapshot(f"--from_capture={file}")["host"]
    assert (host["hostname"], host["cpus"]) == ("host", accelstat.snapshot()["host"]["cpus"])
    assert "--overwrite" in accelstat.run("doctor", f"--capture={file}").stderr


def test_damaged_capture_keeps_its_whole_samples(accelstat, tmp_path):
    file = shutil.copy(KEPT / "genio-720.capture", tmp_path / "c")
    text = file.read_text()
    clean = accelstat.output(f"--from_capture={file}")
    file.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert accelstat.output(f"--from_capture={file}") == clean

    file.write_text(text[:-200])
    result = accelstat.run(f"--from_capture={file}")
    assert (result.returncode, "apu0" in result.stdout) == (0, True)
    assert re.fullmatch(
        "accelstat: only 3 samples of .* are complete: the file is cut off\n", result.stderr
    )
    for content, cause in [
        ("", "is empty"),
        ("accelstat capture 2", "newer"),
        ("{}", "--replay"),
        (text[:300], "cut off"),
    ]:
        file.write_text(content)
        result = accelstat.run(f"--from_capture={file}")
        assert (result.returncode, cause in result.stderr) == (1, True)
