"""Fixtures for tests that run the real binary."""

import os
import signal
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from ..simulator.machines import MACHINES
from ..simulator.nvml import find_stand_in_beside
from ..simulator.pacer import install_pacer
from .page import browser, page, serve_machine  # noqa: F401
from .programs import Accelstat, Prometheus

CHECKOUT = Path(__file__).parents[2]


def pytest_addoption(parser):
    parser.addoption("--binary", default=CHECKOUT / "build" / "accelstat")


def pytest_configure(config):
    find_stand_in_beside(Path(config.getoption("--binary")))
    # After each system call, the simulator's thread waits this long for a test that computes.
    # A tick makes hundreds of calls, so Python's default of 5 ms would make it very late.
    sys.setswitchinterval(0.0002)
    # A child inherits a signal that is ignored, as under nohup, but not one that is caught.
    for stop in (signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):
        if signal.getsignal(stop) == signal.SIG_IGN:
            signal.signal(stop, lambda *_: None)


def pytest_runtest_setup(item):
    if item.get_closest_marker("linux") and sys.platform != "linux":
        pytest.skip("it needs a Linux kernel")
    cache = Path(item.config.getoption("--binary")).with_name("CMakeCache.txt")
    is_static = cache.exists() and "ACCELSTAT_STATIC:BOOL=ON" in cache.read_text()
    if item.get_closest_marker("loads_libraries" if is_static else "static"):
        pytest.skip(f"it needs a binary that is {'not ' if is_static else ''}static")


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def root():
    """An empty root that any user may enter. It is in memory, as /proc and /sys are."""
    with tempfile.TemporaryDirectory(
        dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    ) as path:
        os.chmod(path, 0o755)
        yield Path(path)


@pytest.fixture
def folder(cleanup):
    """One that root takes programs from: unlike in /tmp, no other user can write above it."""
    parent = "/var/lib" if os.geteuid() == 0 else None
    path = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir=parent)))
    path.chmod(0o755)
    return path


@pytest.fixture
def accelstat(request, root, cleanup):
    program = Accelstat(Path(request.config.getoption("--binary")).resolve(), cleanup)
    program.environment |= install_pacer(program.binary, root)
    return program


@pytest.fixture
def simulate(root, cleanup):
    """Starts a simulated machine in `root`."""
    return lambda name: cleanup.enter_context(MACHINES[name](root).running())


@pytest.fixture
def captures():
    """Real output of drivers and vendor tools, which is kept beside the checkout."""
    folder = CHECKOUT.parent / "shared" / "captures"
    if not folder.is_dir():
        pytest.skip("../shared/captures is missing")
    return folder


@pytest.fixture
def stand_in(root):
    """Makes a shell script that runs in `root`, and returns the flags that make it the tool."""

    def make(script, probe="neuron", flag="neuron_monitor"):
        program = root / flag.replace("_", "-")
        program.write_text(f'#!/bin/sh\ncd "{root}"\n{script}\n')
        program.chmod(0o755)
        return ["--rootfs", root, f"--probes={probe}", f"--{flag}={program}"]

    return make


@pytest.fixture
def prometheus(tmp_path, cleanup):
    return lambda **targets: Prometheus(tmp_path, cleanup, targets)
