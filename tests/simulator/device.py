"""What simulated DRM devices share: a place on the PCI bus, nodes, clients and runtime PM."""

import itertools
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from .tree import Tree

Kernel = tuple[int, int]
CURRENT_KERNEL = (6, 19)
MIB = 1 << 20
GIB = 1 << 30

_client_ids = itertools.count(1)


@dataclass
class Client:
    """One open file on a device. A load is a share of the whole engine class."""

    device: "Device"
    loads: dict[str, float]
    memory_bytes: int
    id: int = field(default_factory=lambda: next(_client_ids))
    busy_seconds: dict[str, float] = field(default_factory=dict)  # The true totals.
    counted_seconds: dict[str, float] = field(default_factory=dict)  # What fdinfo shows.


def size(count: int) -> str:
    """The kernel writes a size in the largest unit that divides it."""
    for unit, factor in (("MiB", MIB), ("KiB", 1024)):
        if count > 0 and count % factor == 0:
            return f"{count // factor} {unit}"
    return str(count)


def region_keys(region: str, count: int) -> dict[str, str]:
    values = {"total": count, "shared": 0, "active": 0, "resident": count}
    return {f"drm-{kind}-{region}": size(value) for kind, value in values.items()}


class Device(ABC):
    driver: str
    vendor_id = "8086"
    pci_class = "30000"
    autosuspend_seconds: float

    def __init__(self, tree: Tree, kernel: Kernel, address: str, pci_id: str) -> None:
        self.tree = tree
        self.kernel = kernel
        self.address = address
        self.folder = f"/sys/devices/pci0000:00/{address}"
        self.node = ""
        self.clients: list[Client] = []
        self.busy_seconds: dict[str, float] = {}  # The true totals, by engine class.
        self.active_seconds = 5000.0
        self.suspended_seconds = 0.0
        self.idle_for = 0.0
        self.may_suspend = True
        self._links = [f"/sys/bus/pci/devices/{address}"]
        tree.write_all(
            self.folder,
            {
                "uevent": f"DRIVER={self.driver}\nPCI_CLASS={self.pci_class}\n"
                f"PCI_ID={self.vendor_id}:{pci_id.upper()}\nPCI_SLOT_NAME={address}",
                "vendor": f"0x{self.vendor_id}",
                "device": f"0x{pci_id}",
                "power/control": "auto",
                "power/autosuspend_delay_ms": round(self.autosuspend_seconds * 1000),
            },
        )
        tree.folder(f"/sys/bus/pci/drivers/{self.driver}")
        tree.link_to(f"{self.folder}/driver", f"/sys/bus/pci/drivers/{self.driver}")
        tree.link_to(self._links[0], self.folder)

    def add_node(self, kind: str, name: str, minor: int) -> str:
        """Returns the node's folder in /sys. The last node added is the one that clients open."""
        major, place = {"drm": (226, "dri"), "accel": (261, "accel")}[kind]
        folder = f"{self.folder}/{kind}/{name}"
        self.node = f"/dev/{place}/{name}"
        self.tree.write(self.node, b"")
        self.tree.write(f"{folder}/dev", f"{major}:{minor}")
        self.tree.write(f"{folder}/uevent", f"MAJOR={major}\nMINOR={minor}\nDEVNAME={place}/{name}")
        self.tree.link_to(f"{folder}/device", self.folder)
        for link in (f"/sys/class/{kind}/{name}", f"/sys/dev/char/{major}:{minor}"):
            self.tree.link_to(link, folder)
            self._links.append(link)
        self._links.append(self.node)
        return folder

    def unplug(self) -> None:
        for path in (self.folder, *self._links):
            self.tree.remove(path)

    @property
    def suspended(self) -> bool:
        return self.may_suspend and self.idle_for > self.autosuspend_seconds

    def wake(self) -> None:
        """Opening or closing a node wakes the device, though it has nothing to do."""
        self.idle_for = 0

    def switch_period(self, client: Client, engine: str) -> float:
        """For how long the client's work on an engine can run before fdinfo shows it."""
        return 0

    def load(self, *engines: str) -> float:
        """The share of the busiest of these classes, or of all."""
        names = engines or {name for client in self.clients for name in client.loads}
        return max((sum(c.loads.get(name, 0) for c in self.clients) for name in names), default=0)

    def advance(self, seconds: float) -> None:
        for client in self.clients:
            for name, load in client.loads.items():
                for totals in (client.busy_seconds, self.busy_seconds):
                    totals[name] = totals.get(name, 0) + load * seconds
                late = client.busy_seconds[name] - client.counted_seconds.get(name, 0)
                period = self.switch_period(client, name)
                unseen = late % period if period else 0
                client.counted_seconds[name] = client.busy_seconds[name] - unseen
        awake = seconds
        if self.may_suspend and self.load() == 0:
            awake = min(max(self.autosuspend_seconds - self.idle_for, 0), seconds)
        self.idle_for = 0 if self.load() > 0 else self.idle_for + seconds
        self.active_seconds += awake
        self.suspended_seconds += seconds - awake
        self.advance_hardware(awake)
        self.tree.write_all(
            f"{self.folder}/power",
            {
                "runtime_status": "suspended" if self.suspended else "active",
                "runtime_active_time": int(self.active_seconds * 1000),
                "runtime_suspended_time": int(self.suspended_seconds * 1000),
            },
        )

    def identity_keys(self, client: Client) -> dict[str, str]:
        return {
            "drm-driver": self.driver,
            "drm-client-id": str(client.id),
            "drm-pdev": self.address,
        }

    @abstractmethod
    def advance_hardware(self, seconds: float) -> None:
        """Moves the device's own counters on, and writes its files."""

    @abstractmethod
    def fdinfo(self, client: Client) -> dict[str, str]:
        """The driver's keys for one client."""
