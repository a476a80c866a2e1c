"""A Linux host with devices and processes."""

import hashlib
import itertools
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from .device import Device
from .host import Host
from .intel_gpu import IntelGpu
from .process import Process
from .story import Simulation

SESSION = "/user.slice/user-1000.slice/session-2.scope"


class Machine(Simulation):
    def __init__(self, host: Host) -> None:
        super().__init__(host.tree)
        self.host = host
        self.devices: list[Device] = []
        self.drivers: list[object] = []  # Of devices that are not in `devices`.
        self.processes: list[Process] = []
        self._pids = itertools.chain([1], itertools.count(2100, 37))
        with self.starting("systemd", uid=0, cgroup="/init.scope"):
            pass

    @contextmanager
    def starting(
        self,
        name: str,
        *arguments: str,
        cpus: float = 0,
        uid: int = 1000,
        cgroup: str = SESSION,
        pid: int | None = None,
        parent: int = 1,
    ) -> Iterator[Process]:
        """Gives a new process, which shows in /proc when the block ends."""
        with self.lock:
            pid, uptime = pid or next(self._pids), self.host.uptime
            command = [name, *arguments]
            process = Process(self.tree, pid, name[:15], command, uid, cgroup, uptime, cpus, parent)
            yield process
            self.count_module_references()
            process.appear()
            self.processes.append(process)

    def end(self, process: Process) -> None:
        with self.lock:
            self.processes.remove(process)
            self.tree.remove(process.folder)

    def add_container(self, namespace: str, pod: str, container: str) -> str:
        """Leaves the kubelet's traces of a container, and returns its cgroup."""
        digest = hashlib.sha256(f"{namespace}/{pod}/{container}".encode()).hexdigest()
        uid = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{namespace}/{pod}"))
        log = f"/var/log/pods/{namespace}_{pod}_{uid}/{container}/0.log"
        self.tree.write(log, b"")
        self.tree.link(f"/var/log/containers/{pod}_{namespace}_{container}-{digest}.log", log)
        return (
            f"/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod"
            f"{uid.replace('-', '_')}.slice/cri-containerd-{digest}.scope"
        )

    def count_module_references(self) -> None:
        """Each open file holds a reference on its driver's module. Inherited ones hold no more."""
        counts: Counter[str] = Counter()
        for device in self.devices:
            counts[device.driver] += len(device.clients)
        for driver, count in counts.items():
            self.tree.write(f"/sys/module/{driver}/refcnt", count)

    def advance_machine(self, seconds: float) -> None:
        held = {client.id for process in self.processes for client in process.clients.values()}
        gpu_watts, used_bytes = None, sum(p.resident_bytes for p in self.processes)
        for device in self.devices:
            if any(client.id not in held for client in device.clients):
                device.wake()
            device.clients = [client for client in device.clients if client.id in held]
            device.advance(seconds)
            if isinstance(device, IntelGpu) and not device.chip.discrete:
                gpu_watts = device.watts
                used_bytes += sum(client.memory_bytes for client in device.clients)
        self.count_module_references()
        for process in self.processes:
            process.advance(seconds)
        self.host.advance(seconds, sum(p.cpus for p in self.processes), used_bytes, gpu_watts)
