"""Feeds captured plists to the binary through a fake powermetrics. Values are from SOURCES.md."""

import os

import pytest

from .programs import eventually


@pytest.fixture
def tool(stand_in):
    return lambda script: stand_in(script, probe="apple", flag="powermetrics")


@pytest.fixture
def fed(accelstat, tool, root, cleanup):
    """Returns a server, and a function that makes its powermetrics write the given bytes."""
    os.mkfifo(root / "pipe")
    server = accelstat.serve(*tool('echo "$@" >arguments; exec cat pipe'))
    pipe = cleanup.enter_context(open(root / "pipe", "wb", buffering=0))
    return server, pipe.write


@pytest.mark.parametrize(
    ("name", "window", "cpu_watts", "gpu_watts", "active", "megahertz", "clusters", "cpus"),
    [
        ("m1-macos13", 2.019179, 0.044077, 0.015353, 0.016659, 714.836, 2, 8),
        ("m2ultra-macos14", 1.023721, 0.835188, 70.9246, 0.946322, 1360.85, 6, 24),
    ],
)
def test_single_sample(
    accelstat, tool, captures, name, window, cpu_watts, gpu_watts, active, megahertz, clusters, cpus
):
    flags = tool(f"cat {captures}/apple/powermetrics-{name}.plist; exec sleep 60")
    snapshot = accelstat.snapshot(*flags, "--interval=200ms")
    gpu, ane = snapshot["devices"]
    host = snapshot["host"]
    assert (ane["device"], ane["power_watts"], ane["energy_joules"]) == ("ane0", 0, 0)
    assert gpu["power_watts"] == pytest.approx(gpu_watts, rel=1e-4)
    assert gpu["energy_joules"] == pytest.approx(gpu_watts * window, rel=1e-4)
    assert gpu["awake"][0]["ratio"] == pytest.approx(active, abs=1e-6)
    assert gpu["clocks"][0]["hertz"] == pytest.approx(megahertz * 1e6)
    assert "utilization_ratio" not in gpu
    assert host["cpu_energy_joules"]["per_second"] == pytest.approx(cpu_watts, rel=1e-4)
    assert (len(host["cpu_frequency_hertz"]), host["cpus"]) == (clusters, cpus)
    assert host["thermal_pressure"] == 0


@pytest.fixture
def frames(captures):
    return (
        (captures / "apple/powermetrics-m4pro-macos15-gpu-stream.plist").read_bytes().split(b"\0")
    )


def joules(server):
    return server.metrics().total("accel_energy_joules_total", device="gpu0")


def test_stream_is_read_without_waiting_for_the_next_sample(fed, frames, root):
    server, write = fed
    watts = [0.00380, 0.02134, 0.15728, 0.02912, 0.02515]
    active = [0.0175, 0.0303, 0.0826, 0.0322, 0.0393]
    for index, frame in enumerate(frames):
        before = joules(server)
        write(b"\0" * bool(index) + frame)
        eventually(lambda: joules(server) > before)
        (gpu,) = server.snapshot()["devices"]
        assert gpu["power_watts"] == pytest.approx(watts[index], abs=5e-6)
        assert gpu["awake"][0]["ratio"] == pytest.approx(active[index], abs=5e-5)
    assert not server.metrics().find("accel_host_cpu_energy_joules_total")
    assert "--samplers cpu_power,gpu_power,thermal -f plist" in (root / "arguments").read_text()


def sample(ane_millijoules, cpu_millijoules=100):
    """Synthetic: no capture has a busy ANE."""
    return (
        "<?xml version='1.0'?><plist><dict><key>elapsed_ns</key><integer>1000000000</integer>"
        f"<key>processor</key><dict><key>cpu_energy</key><integer>{cpu_millijoules}</integer>"
        f"<key>ane_energy</key><integer>{ane_millijoules}</integer></dict></dict></plist>\n"
    ).encode()


def test_each_sample_counts_once_however_the_stream_is_split(fed):
    server, write = fed
    write(sample(1000) + b"\0" + sample(2000))
    for byte in b"\0" + sample(4000):
        write(bytes([byte]))
    write(b"\0" + sample(500_000)[:-30] + b"\0" + sample(8000) + b"junk</plist>" + sample(16_000))
    metrics = server.metrics_when(lambda m: m.total("accel_power_watts", device="ane0") == 16)
    assert metrics.value("accel_energy_joules_total", device="ane0") == 31
    assert metrics.value("accel_host_cpu_energy_joules_total") == pytest.approx(0.5)
    assert metrics.value("accel_probe_lost_events_total") == 2


def test_stalled_counters_in_the_tool_are_not_zero_watts(fed):
    server, write = fed
    write(sample(3000))
    server.until("accel_power_watts")
    write(sample(0, cpu_millijoules=0))
    assert eventually(lambda: not server.metrics().find("accel_power_watts"))


def test_text_format_is_refused(accelstat, tool, captures):
    flags = tool(f"cat {captures}/apple/powermetrics-m4-macos27-ane-load.txt; exec sleep 60")
    assert "powermetrics: the tool writes text" in accelstat.output("doctor", *flags)
    assert accelstat.snapshot(*flags, "--interval=100ms")["devices"] == []


def test_refusal_to_run_is_quoted_and_the_rest_works(accelstat, tool, simulate):
    simulate("mac-27")
    flags = tool("echo 'powermetrics must be invoked as the superuser' >&2; exit 1")
    text = accelstat.output("doctor", *flags)
    cause = "the tool exited with status 1. Last lines of stderr: powermetrics m"
    assert f"denied   powermetrics: {cause}" in text
    assert accelstat.snapshot(*flags)["devices"][1]["utilization_ratio"] > 0
