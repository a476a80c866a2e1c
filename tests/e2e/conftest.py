"""Fixtures for tests that run the real binary."""

import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from ..simulator.machines import MACHINES
from .programs import Accelstat, Prometheus

CHECKOUT = Path(__file__).parents[2]


def pytest_addoption(parser):
    parser.addoption("--binary", default=CHECKOUT / "build" / "accelstat")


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
def accelstat(request, root, cleanup):
    return Accelstat(Path(request.config.getoption("--binary")).resolve(), cleanup)


@pytest.fixture
def simulate(root, cleanup):
    """Starts a simulated machine in `root`."""
    return lambda name: cleanup.enter_context(MACHINES[name](root).running())


@pytest.fixture
def prometheus(tmp_path, cleanup):
    return lambda **targets: Prometheus(tmp_path, cleanup, targets)
