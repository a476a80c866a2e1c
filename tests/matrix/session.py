"""Lets the driver (driver.cc) watch a scenario."""

import os
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import TypeVar

from ..simulator.machines import MACHINES
from ..simulator.nvml import find_stand_in_beside
from .scenarios import Scenario
from .stage import COMMAND, PARENT_PID, Stage

Result = TypeVar("Result")
Outputs = dict[str, list[str]]  # The driver's results, by name.

MAX_LATENESS_SECONDS = 0.002  # By which a sleep overshoots.


class Driver:
    def __init__(self, program: Path) -> None:
        find_stand_in_beside(program)
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([program], stdin=pipe, stdout=pipe)
        assert self.process.stdin and self.process.stdout
        self.input, self.output = self.process.stdin, self.process.stdout

    def __enter__(self) -> "Driver":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def watch(self, scenario: Scenario, mode: str, interval: float) -> Outputs:
        in_memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
        with tempfile.TemporaryDirectory(prefix="accelstat-", dir=in_memory) as root:
            machine = MACHINES[scenario.machine](Path(root))
            flags = [
                f"{name.removeprefix('ACCELSTAT_').lower()}={value}"
                for name, value in machine.variables.items()
            ]
            privilege = "root" if scenario.root else "user"
            watch = str(PARENT_PID) if mode == "run" else COMMAND
            with machine.tree.writing_in_place():
                stage = Stage(machine, scenario, interval)
                self._send([" ".join([mode, root, privilege, str(interval), watch, *flags])])
                return self._converse(stage)

    def _send(self, lines: list[str]) -> None:
        self.input.write("".join(line + "\n" for line in lines).encode())
        self.input.flush()

    def _converse(self, stage: Stage) -> Outputs:
        outputs: Outputs = defaultdict(list)
        while (words := self.output.readline().decode().split()) != ["done"]:
            if not words:
                raise RuntimeError(f"the driver ended during {stage.scenario.name}")
            had_exited = stage.exited
            if words[0] == "start":
                stage.start_command()
            elif words[0] == "sleep":
                stage.run_until(int(words[1]) / 1e9 + stage.random.random() * MAX_LATENESS_SECONDS)
            else:
                outputs[words[0]].append(self.output.read(int(words[1])).decode())
                continue
            reply = f"now {round(stage.now * 1e9)}"
            if stage.exited and not had_exited:
                reply = f"exit {round(stage.now * 1e9)} {stage.command.cpu_seconds}"
            self._send([*stage.news, reply])
            stage.news.clear()
        return outputs


Batch = Callable[[Driver, Sequence[Scenario]], list[Result]]


def _play_batch(batch: Batch[Result], program: Path, scenarios: Sequence[Scenario]) -> list[Result]:
    with Driver(program) as driver:
        return batch(driver, scenarios)


def play_all(batch: Batch[Result], program: Path, scenarios: Sequence[Scenario]) -> list[Result]:
    """Shares the scenarios among the CPUs, and returns the results in no particular order."""
    count = max(min(os.cpu_count() or 1, 8, len(scenarios)), 1)
    with ProcessPoolExecutor(count) as pool:
        jobs = [pool.submit(_play_batch, batch, program, scenarios[i::count]) for i in range(count)]
        return [result for job in jobs for result in job.result()]
