"""A Radeon card on amdgpu. Synthetic: written from the driver's source, not taken from hardware."""

from .device import Client, Device, Kernel
from .process import Process
from .tree import Tree

# Work that ROCm submits through /dev/kfd. The driver counts it for no client.
ROCM = "rocm"


class Radeon(Device):
    driver = "amdgpu"
    vendor_id = "1002"
    autosuspend_seconds = 5

    def __init__(self, tree: Tree, kernel: Kernel, address: str, card: int) -> None:
        super().__init__(tree, kernel, address, "744c")
        self.add_node("drm", f"card{card}", card)
        self.add_node("drm", f"renderD{127 + card}", 127 + card)
        tree.write("/dev/kfd", b"")

    def run_rocm(self, process: Process, memory_bytes: int, load: float) -> Client:
        """Change the load later through the result's `loads[ROCM]`."""
        process.hold("/dev/kfd")
        return process.open(self, memory_bytes, **{ROCM: load})

    def advance_hardware(self, seconds: float) -> None:
        self.tree.write(f"{self.folder}/gpu_busy_percent", round(100 * min(self.load(), 1)))

    def fdinfo(self, client: Client) -> dict[str, str]:
        keys = self.identity_keys(client) | {
            "drm-memory-vram": f"{client.memory_bytes // 1024} KiB",
            "drm-memory-gtt": "2048 KiB",
            "drm-memory-cpu": "0 KiB",
        }
        for engine, seconds in client.counted_seconds.items():
            if engine != ROCM and seconds > 0:
                keys[f"drm-engine-{engine}"] = f"{int(seconds * 1e9)} ns"
        return keys
