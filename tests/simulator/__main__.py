"""Runs a command, as a rule accelstat, while a simulated machine is alive."""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from .machines import MACHINES
from .nvml import find_stand_in_beside


def main() -> int:
    parser = argparse.ArgumentParser(prog="simulator", description=__doc__)
    parser.add_argument("machine", choices=MACHINES)
    parser.add_argument("command", nargs=argparse.REMAINDER, help="finds it in ACCELSTAT_ROOTFS")
    arguments = parser.parse_args()
    if not arguments.command:
        parser.error("a command is needed")

    find_stand_in_beside(Path(arguments.command[0]))
    in_memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix="accelstat-", dir=in_memory) as root:
        with MACHINES[arguments.machine](Path(root)).running() as machine:
            print(
                f"This is a simulated machine ({arguments.machine}): every figure is made up.",
                file=sys.stderr,
            )
            variables = machine.variables | {"ACCELSTAT_ROOTFS": root}
            child = subprocess.Popen(arguments.command, env=os.environ | variables)
            for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                signal.signal(stop, lambda *_: child.terminate())
            status = child.wait()
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main())
