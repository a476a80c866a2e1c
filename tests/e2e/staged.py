"""A real command under `accelstat run`, which a simulated machine mirrors under the same pid."""

import json
import subprocess
import time
from types import SimpleNamespace

from ..simulator.story import TICK_SECONDS
from .programs import PATIENCE_SECONDS, start

# Prints its pid and its parent's pid, and runs until its input ends.
COMMAND = ["sh", "-c", "echo $$ $PPID; read line; exit 0"]


def use_up_simulated_pids(machine):
    """Starts processes until the next real pids are none that `machine` has given out."""
    while True:
        with subprocess.Popen(["true"]) as process:
            if not any(0 < other.pid - process.pid < 200 for other in machine.processes):
                return


def change(machine, action):
    """Calls `action` between two ticks, and returns its result and the machine's uptime."""
    with machine.lock:
        machine.tick()
        result = action()
        uptime = machine.uptime
        machine.tick()
    return result, uptime


def end_after_a_sample(machine, vanish):
    """Calls `vanish` once the real machine has run without a pause for longer than a sample takes.

    A process's counts end with it, so the work that `run` has not read by then is lost.
    """
    for _ in range(100):  # An overloaded machine may pause all the time.
        with machine.lock:
            machine.tick()
            if machine.seconds_since_pause >= 0.15:
                return change(machine, vanish)
        time.sleep(2 * TICK_SECONDS)
    return change(machine, vanish)


def staged_run(accelstat, machine, appear, *flags, seconds=3.2):
    """`appear(pid, parent)` adds the command to `machine`, and returns a function to remove it.

    The result's `seconds` is how long the command really was on the machine, which is at least what
    was asked for. Its `wall` also has the delays in starting and ending the real command.
    """
    machine.keeps_processes = True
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
    vanish, appeared = change(machine, lambda: appear(pid, parent))
    time.sleep(seconds)
    _, vanished = end_after_a_sample(machine, vanish)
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
        seconds=vanished - appeared,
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
    """Ends the named processes, and skips 0.3 s in which the devices can suspend."""
    with machine.lock:
        for process in [p for p in machine.processes if p.name in names]:
            machine.end(process)
        for _ in range(15):
            machine.advance(0.02)
