"""A process and its folder in /proc."""

import os
from dataclasses import dataclass, field

from .device import MIB, Client, Device
from .tree import Tree

TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
USER_SHARE = 0.8  # Of its CPU time. The rest is spent in the kernel.


@dataclass
class Process:
    tree: Tree
    pid: int
    name: str
    arguments: list[str]
    uid: int
    cgroup: str
    started: float  # In seconds since boot.
    cpus: float  # How many it keeps busy.
    parent: int = 1
    resident_bytes: int = 200 * MIB
    cpu_seconds: float = 0
    clients: dict[int, Client] = field(default_factory=dict)  # By descriptor.
    nodes: list[str] = field(default_factory=list)
    folder: str = "/.starting"

    def appear(self) -> None:
        """Shows in /proc, whole and at once, with the descriptors opened so far."""
        shown_name = self.name.replace("\\", "\\\\").replace("\n", "\\n")
        uids = "\t".join([str(self.uid)] * 4)
        files: dict[str, object] = {
            "comm": self.name,
            "cmdline": b"".join(os.fsencode(argument) + b"\0" for argument in self.arguments),
            "status": f"Name:\t{shown_name}\nTgid:\t{self.pid}\nPid:\t{self.pid}\nUid:\t{uids}",
            "cgroup": f"0::{self.cgroup}",
        }
        for number in range(3):
            self.tree.link(f"{self.folder}/fd/{number}", "/dev/null")
            files[f"fdinfo/{number}"] = "pos:\t0\nflags:\t02\nmnt_id:\t26\nino:\t5"
        self.tree.write_all(self.folder, files)
        self.tree.link(f"{self.folder}/ns/pid", "pid:[4026531836]")
        self.advance(0)
        self.tree.move(self.folder, f"/proc/{self.pid}")
        self.folder = f"/proc/{self.pid}"

    def open(self, device: Device, memory_bytes: int = 0, **loads: float) -> Client:
        client = Client(device, loads, memory_bytes)
        device.clients.append(client)
        device.wake()
        return self.share(client)

    def share(self, client: Client) -> Client:
        """Takes one more descriptor of a client, as dup and fork do."""
        number = min(set(range(3, len(self.clients) + 4)) - set(self.clients))
        self.clients[number] = client
        self._write_fdinfo(number)
        self.tree.link(f"{self.folder}/fd/{number}", client.device.node)
        return client

    def hold(self, node: str) -> None:
        """Opens a node that has no keys in fdinfo."""
        self.nodes.append(node)
        self.tree.link(f"{self.folder}/fd/{100 + len(self.nodes)}", node)

    def close(self, client: Client) -> None:
        for number in [n for n, held in self.clients.items() if held is client]:
            del self.clients[number]
            self.tree.remove(f"{self.folder}/fd/{number}")
            self.tree.remove(f"{self.folder}/fdinfo/{number}")

    def advance(self, seconds: float) -> None:
        self.cpu_seconds += self.cpus * seconds
        # By their numbers in proc_pid_stat(5).
        fields = {number: 0 for number in range(4, 53)} | {
            4: self.parent,
            9: 0x400100,
            14: int(self.cpu_seconds * USER_SHARE * TICKS_PER_SECOND),
            15: int(self.cpu_seconds * (1 - USER_SHARE) * TICKS_PER_SECOND),
            20: 4,
            22: int(self.started * TICKS_PER_SECOND),
            24: self.resident_bytes // os.sysconf("SC_PAGESIZE"),
        }
        numbers = " ".join(map(str, fields.values()))
        self.tree.write(f"{self.folder}/stat", f"{self.pid} ({self.name}) S {numbers}")
        for number in self.clients:
            self._write_fdinfo(number)

    def _write_fdinfo(self, number: int) -> None:
        client = self.clients[number]
        keys = {"pos": "0", "flags": "02100002", "mnt_id": "26", "ino": "900"}
        keys |= client.device.fdinfo(client)
        text = "\n".join(f"{key}:\t{value}" for key, value in keys.items())
        self.tree.write(f"{self.folder}/fdinfo/{number}", text)
