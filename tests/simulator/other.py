"""Accelerators that no probe reads. Synthetic: written from the drivers' source."""

import plistlib

from .device import GIB, MIB, Client, Device, Kernel
from .machine import Machine
from .nvidia_gpu import NvidiaDevice
from .tree import Tree


class UnreadCard(Device):
    """A card whose driver gives no figures, and prints no keys in fdinfo."""

    autosuspend_seconds = 5.0

    def advance_hardware(self, seconds: float) -> None:
        pass

    def fdinfo(self, client: Client) -> dict[str, str]:
        return {}


class Hailo(UnreadCard):
    """A Hailo-8. Its node has no parent in sysfs, and a file gives the card's address."""

    driver = "hailo"
    vendor_id = "1e60"
    pci_class = "B4000"

    def __init__(self, tree: Tree, kernel: Kernel, address: str, number: int = 0) -> None:
        super().__init__(tree, kernel, address, "2864")
        self.node = f"/dev/hailo{number}"
        tree.write(self.node, b"")
        tree.write(f"/sys/class/hailo_chardev/hailo{number}/board_location", address.encode())


class Coral(UnreadCard):
    """A Coral Edge TPU in an M.2 slot."""

    driver = "apex"
    vendor_id = "1ac1"
    pci_class = "880FF"

    def __init__(self, tree: Tree, kernel: Kernel, address: str, number: int = 0) -> None:
        super().__init__(tree, kernel, address, "089a")
        self.node = f"/dev/apex_{number}"
        folder = f"{self.folder}/apex/apex_{number}"
        tree.write(self.node, b"")
        tree.link_to(f"{folder}/device", self.folder)
        tree.link_to(f"/sys/class/apex/apex_{number}", folder)


def add_unread_cards(machine: Machine, kernel: Kernel) -> Machine:
    """Adds an NVIDIA card with a model on it, a Hailo with a detector, and an idle Coral."""
    # The NVIDIA driver was upgraded, and until a reboot its library refuses the loaded module.
    mismatch = {"error": 18, "call": "nvmlInit_v2"}
    machine.tree.write("/nvml-answers/open.plist", plistlib.dumps(mismatch))
    nvidia = NvidiaDevice(machine.tree, kernel, "0000:01:00.0", minor=0, card=2)
    hailo = Hailo(machine.tree, kernel, "0000:02:00.0")
    machine.devices += [nvidia, hailo, Coral(machine.tree, kernel, "0000:03:00.0")]
    with machine.starting("llama-server", cpus=1) as process:
        process.hold("/dev/nvidiactl")
        process.hold("/dev/nvidia-uvm")
        process.open(nvidia, 6 * GIB, compute=0.9)
    with machine.starting("frigate", cpus=0.3) as process:
        process.open(hailo, 20 * MIB, npu=0.4)
    return machine
