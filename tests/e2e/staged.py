"""A real command under `accelstat run`, which a simulated machine mirrors under the same pid."""

import json
import subprocess
import time
from types import SimpleNamespace

from .programs import PATIENCE_SECONDS, start

# Prints its pid and its parent's pid, and runs until its input ends.
COMMAND = ["sh", "-c", "echo $$ $PPID; read line; exit 0"]


def use_up_simulated_pids(machine):
    """Starts processes until the next real pids are none that `machine` has given out."""
    while True:
        with subprocess.Popen(["true"]) as process:
            if not any(0 < other.pid - process.pid < 200 for other in machine.processes):
                return


def staged_run(accelstat, machine, appear, *flags, seconds=2.2):
    """`appear(pid, parent)` adds the command to `machine`, and returns a function to remove it."""
    variables = machine.variables | {"ACCELSTAT_ROOTFS": str(machine.tree.root)}
    saved = machine.tree.path("/report.json")
    use_up_simulated_pids(machine)
    process = start(
        accelstat.cleanup,
        [accelstat.binary, "run", f"--output={saved}", "--overwrite", *flags, "--", *COMMAND],
        env=accelstat.environment | variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    )
    pid, parent = map(int, process.stdout.readline().split())
    with machine.lock:
        vanish = appear(pid, parent)
    time.sleep(seconds)
    with machine.lock:
        vanish()
    _, text = process.communicate("", timeout=PATIENCE_SECONDS)
    print(text)
    report = json.loads(saved.read_text())
    assert text.startswith(f"Verdict: {report['verdict']}\n")
    assert max(map(len, text.splitlines()[1:])) <= 80
    return SimpleNamespace(
        status=process.returncode,
        text=text,
        saved=saved,
        report=report,
        verdict=report["verdict"],
        wall=report["wall_seconds"],
        devices={device["device"]: device for device in report["devices"]},
        causes={one["cause"] for one in report["held_back"]},
    )


def program(machine, work=lambda process: None, cpus=0.7):
    """Returns an `appear` function for one process. `work(process)` may open devices."""

    def appear(pid, parent):
        with machine.starting("python3", "infer.py", cpus=cpus, pid=pid, parent=parent) as process:
            work(process)
        return lambda: machine.end(process)

    return appear


def end_all(machine, *names):
    """Ends the named processes, and waits for the devices to suspend."""
    with machine.lock:
        for process in [p for p in machine.processes if p.name in names]:
            machine.end(process)
    time.sleep(0.3)
