"""Tests the systemd unit and the launchd plist without a service manager."""

import os
import plistlib
import re
import shlex
import shutil
import signal
from pathlib import Path

import pytest

from .installed import (
    AS_NOBODY,
    DEPLOY,
    LOOPBACK,
    assert_serves,
    can_read_another_users_process,
    output,
    serve,
)

UNIT = DEPLOY / "systemd/accelstat.service"


def settings(name):
    return re.findall(rf"^{name}=(.*)", UNIT.read_text(), re.M)


def system_calls(names):
    for name in names:
        if name.startswith("@"):
            listed = output("systemd-analyze", "syscall-filter", name)
            yield from system_calls(re.findall(r"^ +([@\w-]+)$", listed, re.M))
        else:
            yield name


def allowed_calls():
    allowed, denied = settings("SystemCallFilter")
    return set(system_calls(allowed.split())) - set(system_calls(denied[1:].split()))


@pytest.fixture
def privilege():
    """Returns a setpriv prefix that runs as an ordinary user with the unit's capabilities."""
    ambient, bounding = (
        "-all," + settings(name)[0].lower().replace("cap_", "+").replace(" ", ",")
        for name in ("AmbientCapabilities", "CapabilityBoundingSet")
    )
    capabilities = [f"--inh-caps={ambient}", f"--ambient-caps={ambient}"]
    return [*AS_NOBODY, *capabilities, f"--bounding-set={bounding}", "--no-new-privs"]


@pytest.fixture
def command(accelstat, root):
    """Returns the unit's command, with a copy of the binary that any user can run."""
    _, *arguments = shlex.split(settings("ExecStart")[0])
    return [shutil.copy(accelstat.binary, root), *arguments, LOOPBACK]


def test_systemd_rates_the_unit_as_well_confined():
    # systemd-analyze fails above this exposure, out of 100. A unit with no confinement has 96.
    report = output("systemd-analyze", "security", "--offline=true", "--threshold=40", UNIT)
    assert "Overall exposure level" in report


def test_the_filter_blocks_the_calls_that_the_capabilities_would_allow():
    assert not allowed_calls() & {"ptrace", "process_vm_writev", "mount", "bpf", "pidfd_getfd"}


def test_the_unit_sees_other_users_processes(command, privilege, cleanup):
    assert can_read_another_users_process(cleanup, privilege, *command)
    assert not can_read_another_users_process(cleanup, AS_NOBODY, *command)


def test_the_unit_reads_perf_counters_with_only_the_calls_that_it_allows(
    root, cleanup, simulate, privilege, command, tmp_path
):
    # The kernel's CPU clock stands in for a GPU's counter.
    tree = simulate("155h").tree
    cpu = min(os.sched_getaffinity(0))
    for name, value in {"type": 1, "cpumask": cpu, "events/ccs0-busy": "config=0x0"}.items():
        path = tree.path(f"/sys/bus/event_source/devices/i915/{name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{value}\n")

    log = tmp_path / "calls"
    traced = [*privilege, "--pdeathsig=KILL", *command, f"--rootfs={root}"]
    server = serve(cleanup, "strace", "-f", "-o", log, *traced)
    server.until("accel_engine_info", engine="compute", basis="measured")
    assert_serves(server)
    tracer = server.process.pid
    os.kill(int(Path(f"/proc/{tracer}/task/{tracer}/children").read_text()), signal.SIGTERM)
    assert server.process.wait(30) == 0

    own = log.read_text().split(f'execve("{command[0]}"')[1]
    made = set(re.findall(r"^\d+ +(\w+)\(", own, re.M))
    assert "perf_event_open" in made
    assert made - allowed_calls() == set()


def test_the_plist_parses_and_its_arguments_serve(accelstat, cleanup):
    job = plistlib.loads((DEPLOY / "launchd/accelstat.plist").read_bytes())
    program, *arguments = job["ProgramArguments"]
    assert (job["Label"], job["RunAtLoad"]) == ("accelstat", True)
    assert program == "/usr/local/bin/accelstat", "cmake --install replaces this path"
    assert_serves(serve(cleanup, accelstat.binary, *arguments, LOOPBACK))
