"""How a process works on each kind of simulated device, and what the device's sources can show.

What the sources can show comes from the drivers, never from accelstat's own output.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any

from ..simulator.amd_gpu import ROCM
from ..simulator.device import MIB
from ..simulator.neuron import NeuronNode
from .extras import ApuPace, Extra, I915Pmu, NeuronMonitor, Vp6Interrupts
from .quick_plist import answer_quickly

SetLoad = Callable[[float], object]

STAGED_EPOCH_SECONDS = 1_700_000_000  # The wall time at boot, as in staged_os.h.


class Access(Enum):
    """Who can read a source."""

    NOBODY = 0
    ROOT = 1
    ANYONE = 2

    def allows(self, root: bool) -> bool:
        return self is Access.ANYONE or (root and self is Access.ROOT)


@dataclass(frozen=True)
class Device(ABC):
    name: str  # As accelstat names it.
    per_process: Access = Access.NOBODY  # Who can read the busy time of a process of their own.
    per_app: bool = False  # Anyone can read the busy time of each app.
    activity: Access = Access.ANYONE  # Who can read a figure that stands still while it is idle.
    lists_users: bool = True  # A process that works on it is seen to hold it.
    service: str | None = None  # The system's process that runs models on it for apps.
    desktop: bool = False  # A compositor always keeps it a little busy.
    has_video: bool = False

    def tells_apps_apart(self, root: bool) -> bool:
        return self.per_app or self.per_process.allows(root)

    def prepare(self, machine: Any) -> list[Extra]:
        """Takes the machine's own workloads off the device, where ending them does not."""
        return []

    @abstractmethod
    def open(self, machine: Any, process: Any, video: bool) -> SetLoad:
        """Opens the device until the process ends, and returns a way to set its load."""

    def close(self, machine: Any, process: Any) -> None:
        for client in list(process.clients.values()):
            process.close(client)
        process.nodes.clear()
        for link in machine.tree.path(f"{process.folder}/fd").iterdir():
            if int(link.name) > 2:
                link.unlink()


@dataclass(frozen=True)
class Drm(Device):
    index: int = 0  # In the machine's devices.
    engine: str = "compute"

    def prepare(self, machine: Any) -> list[Extra]:
        device = machine.devices[self.index]
        return [I915Pmu(device, 20 + self.index)] if device.driver == "i915" else []

    def open(self, machine: Any, process: Any, video: bool) -> SetLoad:
        client = process.open(machine.devices[self.index], 500 * MIB)
        return lambda load: client.loads.update({"video" if video else self.engine: load})


@dataclass(frozen=True)
class Rocm(Device):
    index: int = 0

    def open(self, machine: Any, process: Any, video: bool) -> SetLoad:
        client = machine.devices[self.index].run_rocm(process, 500 * MIB, 0)
        return lambda load: client.loads.update({ROCM: load})


@dataclass(frozen=True)
class Cuda(Device):
    index: int = 0

    def prepare(self, machine: Any) -> list[Extra]:
        gpu = machine.devices[self.index]
        gpu.restart_samples(lambda: STAGED_EPOCH_SECONDS + machine.uptime)
        return []

    def open(self, machine: Any, process: Any, video: bool) -> SetLoad:
        gpu = machine.devices[self.index]
        client = gpu.run(process, 500 * MIB)
        return lambda load: client.loads.update({"video" if video else "compute": load})


@dataclass(frozen=True)
class Rknpu(Device):
    """Each process runs its model on the first core."""

    def open(self, machine: Any, process: Any, video: bool) -> SetLoad:
        machine.use_npu(process, 0, 0)
        return lambda load: machine.use_npu(process, 0, load)


@dataclass(frozen=True)
class Neuron(Device):
    index: int = 0

    @staticmethod
    def _node(machine: Any) -> NeuronNode:
        return next(driver for driver in machine.drivers if isinstance(driver, NeuronNode))

    def prepare(self, machine: Any) -> list[Extra]:
        self._node(machine).refresh_seconds = 0
        has_monitor = "ACCELSTAT_NEURON_MONITOR" in machine.variables
        return [NeuronMonitor(machine.tree)] if has_monitor and self.index == 0 else []

    def open(self, machine: Any, process: Any, video: bool) -> SetLoad:
        node = self._node(machine)
        # A core belongs to one process.
        taken = {core for application in node.applications for core in application.loads}
        first = self.index * node.instance.cores
        core = min(set(range(first, first + node.instance.cores)) - taken)
        application = node.open(process, {core: 0})
        return lambda load: application.loads.update({core: load})

    def close(self, machine: Any, process: Any) -> None:
        super().close(machine, process)
        node = self._node(machine)
        node.applications = [a for a in node.applications if a.process is not process]


@dataclass(frozen=True)
class Mali(Device):
    def open(self, machine: Any, process: Any, video: bool) -> SetLoad:
        machine.use_gpu(process, 0, 9000)
        return lambda load: machine.gpu_users.update({process.pid: (process, load, 9000)})

    def close(self, machine: Any, process: Any) -> None:
        super().close(machine, process)
        del machine.gpu_users[process.pid]


@dataclass(frozen=True)
class Apu(Device):
    def prepare(self, machine: Any) -> list[Extra]:
        machine.apu.models.clear()
        return [ApuPace(machine)]

    def open(self, machine: Any, process: Any, video: bool) -> SetLoad:
        process.hold("/dev/apusys")
        return lambda load: machine.apu_loads.update({process.pid: (process, load)})


@dataclass(frozen=True)
class Vp6(Device):
    """The Genio 350's DSP, which raises an interrupt for each inference."""

    def prepare(self, machine: Any) -> list[Extra]:
        return [Vp6Interrupts(machine)]

    def open(self, machine: Any, process: Any, video: bool) -> SetLoad:
        return lambda load: machine.apu_loads.update({process.pid: (process, load)})


@dataclass(frozen=True)
class AppleGpu(Device):
    def prepare(self, machine: Any) -> list[Extra]:
        answer_quickly(machine)
        return []

    def open(self, machine: Any, process: Any, video: bool) -> SetLoad:
        process.gpu = 0
        return lambda load: setattr(process, "gpu", load)

    def close(self, machine: Any, process: Any) -> None:
        process.gpu = None


@dataclass(frozen=True)
class Ane(Device):
    def open(self, machine: Any, process: Any, video: bool) -> SetLoad:
        process.neural_bytes = 300 * MIB
        return lambda load: setattr(process, "ane", load)

    def close(self, machine: Any, process: Any) -> None:
        process.neural_bytes = 0
