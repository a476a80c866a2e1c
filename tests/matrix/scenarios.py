"""The workloads, whose loads, phases and lengths come from a seed: the scenario's name."""

import itertools
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

from .devices import Device
from .platforms import PLATFORMS

# Another value gives other loads, phases and lengths, with which to look for wrong verdicts.
SEED = os.environ.get("MATRIX_SEED", "")

ALONE = ("steady", "full", "bursty", "short", "brief", "none", "holds", "lists", "video")
INDIRECT = ("service", "falls-back")
NEIGHBOURS = tuple(
    f"{own}-beside-{other}"
    for own in ("works", "holds")
    for other in ("steady", "bursty", "starting")
)
WORKLOADS = ALONE + INDIRECT + NEIGHBOURS


@dataclass(frozen=True)
class Use:
    """What one process does on the device. Times are in seconds from when it begins."""

    opens: float = 0
    starts: float = 0
    stops: float = math.inf
    closes: float = math.inf
    load: float = 0
    burst: float = math.inf
    pause: float = 0
    video: bool = False

    def bursts(self) -> Iterator[tuple[float, float]]:
        start = self.starts
        while self.load > 0 and start < self.stops:
            yield start, min(start + self.burst, self.stops)
            start += self.burst + self.pause

    def busy_seconds(self, start: float, end: float) -> float:
        """Returns the true time on the engines that run models."""
        bursts = itertools.takewhile(lambda burst: burst[0] < end, self.bursts())
        seconds = sum(max(min(last, end) - max(first, start), 0) for first, last in bursts)
        return 0 if self.video else self.load * seconds

    def stretched(self, factor: float) -> "Use":
        names = ("opens", "starts", "stops", "closes", "burst", "pause")
        return replace(self, **{name: getattr(self, name) * factor for name in names})


@dataclass(frozen=True)
class Scenario:
    name: str
    machine: str
    device: Device
    root: bool
    workload: str
    seconds: float
    cpus: float
    use: Use | None = None  # The command's work, whether it or a service does it.
    neighbour: Use | None = None
    neighbour_starts_with_command: bool = False
    other_user: bool = False  # The neighbour or the server belongs to another user.

    @property
    def through_service(self) -> bool:
        return self.workload == "service"

    @property
    def waits_for_server(self) -> bool:
        """Without the system's own service, the command is the idle client of a server."""
        return self.through_service and not self.device.service

    @property
    def has_time_per_process(self) -> bool:
        """A service's time is not the time of the process that called it."""
        return self.device.per_process.allows(self.root) and not self.through_service

    def busy_seconds(self, start: float = 0, end: float = math.inf) -> float:
        return self.use.busy_seconds(start, min(end, self.seconds)) if self.use else 0

    def stretched(self, seconds: float) -> "Scenario":
        factor = seconds / self.seconds
        return replace(
            self,
            seconds=seconds,
            use=self.use and self.use.stretched(factor),
            neighbour=self.neighbour and self.neighbour.stretched(factor),
        )


def is_undecidable(scenario: Scenario) -> bool:
    """The rules by which a scenario is left out. Both concern a process that cannot be seen.

    1. A hidden neighbour starts to work at the same instant as the command, and no source gives
       time per process or app. Every source reads as if the command had done that work.
    2. A hidden server works for the command, and no figure of the device shows work. Every source
       reads as if the command had only slept.
    """
    device, root = scenario.device, scenario.root
    hidden = not device.lists_users or (scenario.other_user and not root)
    if scenario.neighbour_starts_with_command:
        return hidden and not device.tells_apps_apart(root)
    return scenario.waits_for_server and hidden and not device.activity.allows(root)


def _in_bursts(use: Use, random: Random) -> Use:
    return replace(use, burst=random.uniform(0.15, 0.6), pause=random.uniform(0.15, 0.7))


def _make(machine: str, device: Device, root: bool, workload: str) -> Scenario:
    name = f"{machine}/{device.name}/{'root' if root else 'user'}/{workload}"
    random = Random(name + SEED)
    between = random.uniform
    seconds, opens = between(2.5, 4.5), between(0.02, 0.4)
    # The loads of a compositor, the command and a neighbour add up to less than 1.
    work = Use(opens, opens + between(0, 0.2), seconds - between(0, 0.1), load=between(0.1, 0.85))
    base = Scenario(name, machine, device, root, workload, seconds, cpus=between(0.2, 2))

    if workload in NEIGHBOURS:
        own, _, other = workload.split("-")
        neighbour = Use(load=between(0.1, 0.45))
        return replace(
            base,
            # A command that only waits while a neighbour starts is the workload "service".
            cpus=max(base.cpus, 0.6),
            use=replace(work, load=between(0.1, 0.4) if own == "works" else 0),
            neighbour=_in_bursts(neighbour, random) if other == "bursty" else neighbour,
            neighbour_starts_with_command=other == "starting",
            other_user=random.random() < 0.5,
        )
    if workload == "short":
        seconds = between(0.4, 1.9)
        return replace(base, seconds=seconds, use=Use(0.02, 0.05, seconds, load=work.load))
    if workload == "service":
        cpus = base.cpus if device.service else between(0.02, 0.3)
        return replace(base, use=work, cpus=cpus, other_user=random.random() < 0.5)
    moment = between(0.5, seconds - 0.5)
    uses = {
        "steady": work,
        # Some drivers count work late, or not at all, if it never pauses.
        "full": replace(work, load=1, stops=seconds),
        "bursty": _in_bursts(work, random),
        "brief": replace(work, starts=moment, stops=moment + between(0.1, 0.4)),
        "none": None,
        "holds": replace(work, load=0),
        "lists": Use(opens=moment, closes=moment + 0.03),
        "video": replace(work, video=True),
        "falls-back": replace(work, stops=seconds * between(0.4, 0.5)),
    }
    return replace(base, use=uses[workload])


def all_scenarios() -> list[Scenario]:
    scenarios = [
        _make(machine, device, root, workload)
        for machine, platform in PLATFORMS.items()
        for device in platform.devices
        for root in platform.privileges
        for workload in platform.workloads or WORKLOADS
        if workload != "video" or device.has_video
    ]
    return [scenario for scenario in scenarios if not is_undecidable(scenario)]
