"""Plays a scenario on its simulated machine, in simulated time."""

import heapq
import itertools
import math
from collections.abc import Iterator
from random import Random
from typing import Any

from ..simulator.mac import USER, Mac, MacProcess
from ..simulator.neuron_monitor import LATE_SECONDS
from .devices import SetLoad
from .extras import NeuronMonitor
from .platforms import PLATFORMS, ROOT_ONLY, SYSTEM_PROCESSES
from .scenarios import SEED, Scenario, Use

COMMAND = "infer"
COMMAND_PID, NEIGHBOUR_PID, PARENT_PID = 30001, 30002, 30000
TERMINAL_COALITION = 4

# Something that happens over time. It yields the time of its next step.
Script = Iterator[float]


class Stage:
    def __init__(self, machine: Any, scenario: Scenario, interval: float) -> None:
        self.machine = machine
        self.scenario = scenario
        self.random = Random(f"{scenario.name}{SEED} stage")
        self.news: list[str] = []  # For the driver: see driver.cc.
        self.command: Any = None
        self.exited = False
        self._scripts: list[tuple[float, int, Script]] = []
        self._order = itertools.count()

        platform = PLATFORMS[scenario.machine]
        self.news += [f"protect {pattern}" for pattern in ROOT_ONLY + platform.root_only]
        self._clear({device.service for device in platform.devices})
        self.extras = [extra for device in platform.devices for extra in device.prepare(machine)]
        self._advance(0)
        # Some devices are still awake after this, and some are asleep.
        self._advance(self.random.uniform(1, 20))
        if scenario.neighbour and not scenario.neighbour_starts_with_command:
            self._start_neighbour(scenario.neighbour)
        self._set_server_load = self._start_server() if scenario.through_service else None
        self.run_until(self.now + self.random.uniform(0.5, 1.5))
        for extra in self.extras:
            if isinstance(extra, NeuronMonitor):
                self._play(self._monitor(extra, math.ceil(interval)))

    @property
    def now(self) -> float:
        return float(self.machine.uptime)

    def start_command(self) -> None:
        scenario = self.scenario
        self.command = self._start(COMMAND, COMMAND_PID, scenario.cpus, parent=PARENT_PID)
        if scenario.use and self._set_server_load:
            self._play(self._bursts(scenario.use, self.now, self._set_server_load))
        elif scenario.use:
            self._play(self._work(self.command, scenario.use))
        if scenario.neighbour and scenario.neighbour_starts_with_command:
            self._start_neighbour(scenario.neighbour)
        self._play(self._exit())

    def run_until(self, time: float) -> None:
        """Returns early at the command's exit."""
        exited = self.exited
        while self._scripts and self._scripts[0][0] <= time and self.exited == exited:
            due, _, script = heapq.heappop(self._scripts)
            if due > self.now:
                self._advance(due - self.now)
            self._play(script)
        if self.exited == exited:
            self._advance(max(time - self.now, 0))

    def _advance(self, seconds: float) -> None:
        for extra in self.extras:
            extra.before(seconds)
        self.machine.advance(seconds)
        for extra in self.extras:
            extra.after(seconds)

    def _play(self, script: Script) -> None:
        if (due := next(script, math.inf)) < math.inf:
            heapq.heappush(self._scripts, (due, next(self._order), script))

    def _open(self, process: Any, video: bool = False) -> SetLoad:
        set_device_load = self.scenario.device.open(self.machine, process, video)

        def set_load(load: float) -> None:
            set_device_load(load)
            if process is not self.command:
                process.cpus = load / 2  # Feeding a device takes some CPU time.

        return set_load

    def _bursts(self, use: Use, start: float, set_load: SetLoad) -> Script:
        for first, last in use.bursts():
            yield start + first
            set_load(use.load)
            yield start + last
            set_load(0)

    def _work(self, process: Any, use: Use) -> Script:
        start = self.now
        yield start + use.opens
        yield from self._bursts(use, start, self._open(process, use.video))
        yield start + use.closes
        self.scenario.device.close(self.machine, process)

    def _exit(self) -> Script:
        yield self.now + self.scenario.seconds
        self._end(self.command)
        self.exited = True

    def _monitor(self, monitor: NeuronMonitor, period: int) -> Script:
        due = self.now + self.random.uniform(0.1, 0.9)
        while True:
            yield due
            line = monitor.take_line()
            yield due + LATE_SECONDS
            self.news.append(f"tool {line}")
            due += period

    def _start_neighbour(self, use: Use) -> None:
        process = self._start("neighbour", NEIGHBOUR_PID, 0, other_user=self.scenario.other_user)
        self._play(self._work(process, use))

    def _start_server(self) -> SetLoad:
        """The server has loaded its model before the command starts."""
        if service := self.scenario.device.service:
            return self._open(next(p for p in self.machine.processes if service.startswith(p.name)))
        other_user = self.scenario.other_user
        return self._open(self._start("server", NEIGHBOUR_PID, 0, other_user=other_user))

    def _clear(self, services: set[str | None]) -> None:
        for process in list(self.machine.processes):
            is_service = any(name and name.startswith(process.name) for name in services)
            if process.name not in SYSTEM_PROCESSES and not is_service:
                self._end(process)
            elif process.uid != USER:
                self._protect(process.pid)

    def _protect(self, pid: int) -> None:
        on_mac = isinstance(self.machine, Mac)
        pattern = f"/mac-answers/usage/{pid}.plist" if on_mac else f"/proc/{pid}/fd*"
        self.news.append(f"protect {pattern}")

    def _start(
        self, name: str, pid: int, cpus: float, parent: int = 1, other_user: bool = False
    ) -> Any:
        if other_user:
            self._protect(pid)
        if isinstance(self.machine, Mac):
            coalition = TERMINAL_COALITION if name == COMMAND else pid
            uid = 0 if other_user else USER
            app = MacProcess(pid, name, coalition, cpus, parent=parent, uid=uid)
            self.machine.processes.append(app)
            return app
        uid = 0 if other_user else 1000
        with self.machine.starting(name, cpus=cpus, pid=pid, parent=parent, uid=uid) as process:
            return process

    def _end(self, process: Any) -> None:
        if isinstance(self.machine, Mac):
            self.machine.processes.remove(process)
        else:
            self.machine.end(process)
