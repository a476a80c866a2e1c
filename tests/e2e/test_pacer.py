"""The pacer, on which every test of a load relies when the machine is busy."""

import json
import subprocess
import time

import pytest

from ..simulator.pacer import LIBRARY
from .programs import start


def test_a_late_simulator_does_not_change_a_load(accelstat, simulate, root, cleanup):
    if not accelstat.binary.with_name(LIBRARY).exists():
        pytest.skip("this build has no pacer")
    laptop = simulate("155h")
    command = [accelstat.binary, "record", "--rootfs", root, "--count=2", "-"]
    process = start(cleanup, command, env=accelstat.environment, stdout=subprocess.PIPE)
    process.stdout.readline()
    # Without the pacer, the next sample would find only a fifth of a second's work.
    time.sleep(0.2)
    with laptop.lock:
        time.sleep(1)
    gpu = json.loads(process.stdout.readline())["devices"][0]
    assert gpu["utilization_ratio"] == pytest.approx(0.72, abs=0.2)
