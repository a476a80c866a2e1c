"""AMD's GPUs and NPU. Synthetic: written from the drivers' source, not taken from hardware."""

import math
import struct
from pathlib import Path

from .device import GIB, MIB, Client, Device, Kernel, region_keys
from .host import Host
from .machine import Machine
from .process import Process
from .tree import Tree

# Work that ROCm submits through /dev/kfd. The driver counts it for no client.
ROCM = "rocm"
KFD = "/sys/class/kfd/kfd"

LATCH_SECONDS = 12  # After a wake, the firmware reports a full load for 9 to 15 s.
LOAD_FILTER_SECONDS = 0.05  # The window of gpu_busy_percent is unknown, so this is assumed.


def filtered(old: float, new: float, seconds: float, time_constant: float) -> float:
    return new + (old - new) * math.exp(-seconds / time_constant)


def metrics_table(version: tuple[int, int], size: int, fields: dict[int, tuple[str, int]]) -> bytes:
    """`fields` has a struct format and a value by offset. The other fields are unfilled."""
    table = bytearray(b"\xff" * size)
    struct.pack_into("<HBB", table, 0, size, *version)
    for offset, (form, value) in fields.items():
        struct.pack_into(f"<{form}", table, offset, value)
    return bytes(table)


class AmdGpu(Device):
    driver = "amdgpu"
    vendor_id = "1002"
    autosuspend_seconds = 5
    rocm_pool = "vram"
    memory_totals = {"vram": 24 * GIB, "gtt": 31 * GIB}
    UNIQUE_ID = 4_815_162_342_108

    def __init__(self, tree: Tree, kernel: Kernel, address: str, pci_id: str, card: int) -> None:
        super().__init__(tree, kernel, address, pci_id)
        self.add_node("drm", f"card{card}", card)
        self.add_node("drm", f"renderD{127 + card}", 127 + card)
        self.hwmon = f"{self.folder}/hwmon/hwmon{4 + card}"
        self.kfd_id = 50_000 + card
        self.rocm_processes: dict[int, Client] = {}  # By pid.
        self.pinned = False  # On some cards, an idle ROCm process makes the load read 100 %.
        self._mean_load = 0.0
        self._awake_for = math.inf
        tree.write("/dev/kfd", b"")
        tree.folder(f"{KFD}/proc")
        tree.write(f"{KFD}/topology/nodes/0/gpu_id", 0)
        properties = f"drm_render_minor {127 + card}\nunique_id {self.UNIQUE_ID}"
        tree.write_all(
            f"{KFD}/topology/nodes/{card}", {"gpu_id": self.kfd_id, "properties": properties}
        )
        tree.write_all(self.hwmon, {"name": "amdgpu", "freq1_label": "sclk", "temp1_label": "edge"})
        tree.write_all(self.folder, {"unique_id": f"{self.UNIQUE_ID:x}", "pcie_bw": "0 0 256"})

    def run_rocm(self, process: Process, memory_bytes: int, load: float) -> Client:
        """Change the load later through the result's `loads[ROCM]`."""
        process.hold("/dev/kfd")
        client = self.rocm_processes[process.pid] = process.open(self, memory_bytes, **{ROCM: load})
        files: dict[str, object] = {
            f"vram_{self.kfd_id}": memory_bytes,
            "queues/0/gpuid": str(self.kfd_id).encode(),
        }
        self.tree.write_all(f"{KFD}/proc/{process.pid}", files)
        return client

    def advance(self, seconds: float) -> None:
        for pid in [pid for pid, one in self.rocm_processes.items() if one not in self.clients]:
            del self.rocm_processes[pid]
            self.tree.remove(f"{KFD}/proc/{pid}")
        if self.rocm_processes:  # KFD keeps the GPU awake for as long as a process uses it.
            self.wake()
        super().advance(seconds)

    def model_load(self) -> float:
        return min(sum(self.load(engine) for engine in (ROCM, "gfx", "compute")), 1)

    def _pool(self, client: Client) -> str:
        return self.rocm_pool if ROCM in client.loads else "vram"

    def advance_hardware(self, seconds: float) -> None:
        self._awake_for = 0 if self.suspended else self._awake_for + seconds
        self._mean_load = filtered(self._mean_load, self.model_load(), seconds, LOAD_FILTER_SECONDS)
        is_false = self._awake_for < LATCH_SECONDS or (self.pinned and self.rocm_processes)
        files: dict[str, object] = {
            "gpu_busy_percent": 100 if is_false else round(100 * self._mean_load)
        }
        for pool, total in self.memory_totals.items():
            used = sum(one.memory_bytes for one in self.clients if self._pool(one) == pool)
            files |= {f"mem_info_{pool}_used": used + 16 * MIB, f"mem_info_{pool}_total": total}
        self.tree.write_all(self.folder, files)

    def fdinfo(self, client: Client) -> dict[str, str]:
        kibibytes = {"vram": 0, "gtt": 2048, "cpu": 0}
        kibibytes[self._pool(client)] += client.memory_bytes // 1024
        keys = self.identity_keys(client)
        keys |= {f"drm-memory-{pool}": f"{count} KiB" for pool, count in kibibytes.items()}
        for engine, seconds in client.counted_seconds.items():
            if engine != ROCM and seconds > 0:
                keys[f"drm-engine-{engine}"] = f"{int(seconds * 1e9)} ns"
        return keys


class Radeon(AmdGpu):
    """An RX 7900 XTX."""

    def __init__(self, tree: Tree, kernel: Kernel, address: str, card: int) -> None:
        super().__init__(tree, kernel, address, "744c", card)
        self.throttle_bits = 1 << 36  # The hotspot's bit is set even while the card is cold.
        labels = {"temp2_label": "junction", "temp2_crit": 110_000, "freq2_label": "mclk"}
        tree.write_all(self.hwmon, labels | {"power1_cap": 327_000_000})
        tree.write(f"{self.folder}/pp_dpm_sclk", "S: 19Mhz *\n0: 500Mhz\n1: 2371Mhz")
        tree.write(f"{self.folder}/pp_dpm_mclk", "0: 96Mhz *\n1: 456Mhz\n2: 1249Mhz")

    def advance_hardware(self, seconds: float) -> None:
        super().advance_hardware(seconds)
        load = self.model_load()
        watts = 17 + 280 * load + (27 if self.rocm_processes else 0)
        self.tree.write_all(
            self.hwmon,
            {
                "power1_average": round(watts) * 1_000_000,
                "temp1_input": round(40 + 25 * load) * 1000,
                "temp2_input": round(45 + 40 * load) * 1000,
                "fan1_input": round(1800 * load),
                "freq1_input": 2_300_000_000 if load > 0.01 else 0,
                "freq2_input": 1_249_000_000 if self._mean_load > 0.01 else 96_000_000,
            },
        )
        table = metrics_table((1, 3), 120, {20: ("H", 0), 112: ("Q", self.throttle_bits)})
        self.tree.write(f"{self.folder}/gpu_metrics", table)


class RyzenNpu(Device):
    driver = "amdxdna"
    vendor_id = "1022"
    pci_class = "118000"
    autosuspend_seconds = 5

    def __init__(self, tree: Tree, kernel: Kernel, address: str) -> None:
        super().__init__(tree, kernel, address, "17f0")
        self.add_node("accel", "accel0", 0)
        self.mean_load = 0.0
        # Each read of this file leaks kernel memory.
        tree.write_all(f"{self.folder}/hwmon/hwmon9", {"name": "amdxdna", "power1_input": 1})

    def advance(self, seconds: float) -> None:
        self.mean_load = filtered(self.mean_load, min(self.load(), 1), seconds, time_constant=1)
        super().advance(seconds)

    def advance_hardware(self, seconds: float) -> None:
        pass

    def fdinfo(self, client: Client) -> dict[str, str]:
        """Linux 6.19 gives a client's memory, but not its time."""
        return self.identity_keys(client) | region_keys("memory", client.memory_bytes)


class StrixGpu(AmdGpu):
    """The GPU of a Strix Halo APU, whose gpu_metrics also describes the NPU."""

    pci_class = "38000"
    rocm_pool = "gtt"
    memory_totals = {"vram": 512 * MIB, "gtt": 62 * GIB}

    def __init__(self, tree: Tree, kernel: Kernel, npu: RyzenNpu) -> None:
        super().__init__(tree, kernel, "0000:c1:00.0", "1586", card=1)
        self.npu = npu
        self.may_suspend = False
        tree.write(f"{self.folder}/power/control", "on")
        tree.write(f"{self.hwmon}/in1_label", "vddnb")
        tree.write(f"{self.folder}/pp_dpm_sclk", "0: 600Mhz *\n1: 1100Mhz\n2: 2900Mhz")

    def advance_hardware(self, seconds: float) -> None:
        super().advance_hardware(seconds)
        gpu_watts, npu = 1.5 + 60 * self.model_load(), self.npu.mean_load
        package_watts = 12 + gpu_watts + 4 * npu
        self.tree.write_all(
            self.hwmon,
            {
                "power1_average": round(package_watts * 1e6),
                "temp1_input": 61_000,
                "freq1_input": 2_800_000_000 if self.model_load() > 0.01 else 600_000_000,
            },
        )
        fields = {46 + 2 * column: ("H", round(100 * npu)) for column in range(8)}
        fields |= {offset: ("I", 0) for offset in range(228, 256, 4)}
        fields |= {
            98: ("H", round(9000 * npu)),
            100: ("H", round(1000 * npu)),
            112: ("I", round(package_watts * 1000)),
            116: ("H", round(4000 * npu)),
            124: ("I", round(gpu_watts * 1000)),
            180: ("H", 12 if self.npu.suspended else 1267),
        }
        self.tree.write(f"{self.folder}/gpu_metrics", metrics_table((3, 0), 264, fields))


def radeon(root: Path, with_desktop: bool = True) -> Machine:
    """A PC whose Radeon RX 7900 XTX is kept full by ROCm. Without a desktop, the card can sleep."""
    tree, kernel = Tree(root), (6, 12)
    model = "desktop with a Radeon" if with_desktop else "server with a Radeon"
    machine = Machine(Host(tree, kernel, model, [5_000_000] * 16, 62 * GIB))
    gpu = Radeon(tree, kernel, "0000:03:00.0", card=1)
    machine.devices = [gpu]
    if with_desktop:
        with machine.starting("gnome-shell", cpus=0.02) as process:
            process.open(gpu, 310 * MIB, gfx=0.002)
    with machine.starting("ollama", "serve", cpus=1) as process:
        gpu.run_rocm(process, 18 * GIB, load=1)
    machine.advance(1)
    return machine


def strix_halo(root: Path) -> Machine:
    """A Ryzen AI Max+ 395 with a ROCm model in shared memory, and a model on the NPU."""
    tree, kernel = Tree(root), (6, 19)
    machine = Machine(Host(tree, kernel, "Ryzen AI Max+ 395 mini PC", [5_100_000] * 16, 124 * GIB))
    npu = RyzenNpu(tree, kernel, "0000:c2:00.1")
    gpu = StrixGpu(tree, kernel, npu)
    machine.devices = [npu, gpu]
    machine.host.other_watts = 56
    with machine.starting("gnome-shell", cpus=0.02) as process:
        process.open(gpu, 490 * MIB, gfx=0.02)
    with machine.starting("ollama", "serve", cpus=1) as process:
        gpu.run_rocm(process, 24 * GIB, load=0.8)
    with machine.starting("whisper", cpus=0.2) as process:
        process.open(npu, 900 * MIB, npu=0.4)
    machine.advance(10)
    return machine
