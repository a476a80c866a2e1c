"""Meteor Lake's NPU. Synthetic: written from the driver's source, not taken from hardware."""

import struct

from .device import Client, Device, Kernel, region_keys
from .tree import Tree

TELEMETRY = "/sys/devices/pci0000:00/0000:00:0a.0/intel_vsec.telemetry.0/intel_pmt/telem1"


class Npu(Device):
    driver = "intel_vpu"
    pci_class = "120000"
    autosuspend_seconds = 0.1

    def __init__(self, tree: Tree, kernel: Kernel) -> None:
        super().__init__(tree, kernel, "0000:00:0b.0", "7d1d")
        self.add_node("accel", "accel0", 0)
        self.joules = 262_140.0  # Its 32 bits wrap after four more.
        tree.write(f"{TELEMETRY}/guid", "0x130670b2")
        tree.link_to("/sys/class/intel_pmt/telem1", TELEMETRY)

    @property
    def watts(self) -> float:
        return 6 * self.load() + (0 if self.suspended else 0.4)

    def advance_hardware(self, seconds: float) -> None:
        self.joules += self.watts * seconds
        files: dict[str, object] = {}
        if self.kernel >= (6, 11):
            files["npu_busy_time_us"] = int((700 + self.busy_seconds.get("npu", 0)) * 1e6)
        if self.kernel >= (6, 16):
            files["npu_memory_utilization"] = sum(client.memory_bytes for client in self.clients)
            files["npu_current_frequency_mhz"] = 0 if self.suspended else 1400
            files["npu_max_frequency_mhz"] = 1400
        self.tree.write_all(self.folder, files)

        telemetry = bytearray(0x800)
        struct.pack_into("<Q", telemetry, 0x628, int(self.joules * 16384) % 2**32)
        struct.pack_into("<Q", telemetry, 0x98, 52 << 40)
        struct.pack_into("<Q", telemetry, 0x68, 42)  # In steps of 100/3 MHz.
        self.tree.write(f"{TELEMETRY}/telem", bytes(telemetry))

    def fdinfo(self, client: Client) -> dict[str, str]:
        if self.kernel < (6, 19):
            return {}
        return self.identity_keys(client) | region_keys("memory", client.memory_bytes)
