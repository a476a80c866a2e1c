"""An NVIDIA GPU as NVML shows it. Synthetic: written from nvml.h and the driver's source."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from .device import GIB, MIB, Client, Device, Kernel
from .machine import Machine
from .nvml import Lines, Nvml
from .process import Process
from .tree import Tree

SAMPLE_SECONDS = 1 / 6
RING_LENGTH = 72
ENGINES = ("compute", "video", "decode")  # NVML's SM, encoder and decoder.
NOT_AVAILABLE = -1  # All bits set.
NO_PERMISSION = 4
RESERVED_BYTES = 479 * MIB
GET = "nvmlDeviceGet"


@dataclass(frozen=True)
class Model:
    name: str
    pci_id: str
    memory_bytes: int | None  # None for unified memory.
    idle_watts: float
    limit_watts: float
    max_megahertz: tuple[int, int, int, int]  # Graphics, SM, memory and video.
    data_centre: bool = False  # It has ECC, and no fan.
    hopper: bool = False
    fans: int = 0
    mobile: bool = False


H100 = Model(
    "NVIDIA H100 80GB HBM3", "2330", 81559 * MIB, 70, 700, (1980, 1980, 2619, 1545), True, True
)
L40S = Model("NVIDIA L40S", "26b9", 46068 * MIB, 35, 350, (2520, 2520, 9001, 1965), True)
RTX_4090 = Model(
    "NVIDIA GeForce RTX 4090", "2684", 24564 * MIB, 20, 450, (3105, 3105, 10501, 2415), fans=2
)
RTX_4060_LAPTOP = Model(
    "NVIDIA GeForce RTX 4060 Laptop GPU",
    "28e0",
    8 * GIB,
    3,
    80,
    (3105, 3105, 8001, 2415),
    mobile=True,
)
GB10 = Model("NVIDIA GB10", "2e12", None, 5, 100, (3003, 3003, 0, 3003))


class NvidiaDevice(Device):
    """What the kernel shows of a card. CUDA opens /dev/nvidiaN, for which sysfs has no folder."""

    driver = "nvidia"
    vendor_id = "10de"
    autosuspend_seconds = 5.0
    UUID = "GPU-5b1f7c2e-0000-4000-8000-simulated000"

    def __init__(
        self,
        tree: Tree,
        kernel: Kernel,
        address: str,
        minor: int,
        card: int | None = None,
        model: Model = RTX_4060_LAPTOP,
    ) -> None:
        super().__init__(tree, kernel, address, model.pci_id)
        self.model, self.minor = model, minor
        self._links.append(f"/sys/bus/pci/drivers/nvidia/{address}")
        tree.link_to(self._links[-1], self.folder)
        if card is not None:  # nvidia-drm is loaded.
            self.add_node("drm", f"card{card}", card)
            self.add_node("drm", f"renderD{127 + card}", 127 + card)
        self.node = f"/dev/nvidia{minor}"
        for node in (self.node, "/dev/nvidiactl", "/dev/nvidia-uvm"):
            tree.write(node, b"")
        tree.write(
            f"/proc/driver/nvidia/gpus/{address}/information",
            f"Model: \t\t {model.name}\nGPU UUID: \t {self.UUID}\n"
            f"Bus Location: \t {address}\nDevice Minor: \t {minor}",
        )
        self.may_suspend = model.mobile
        tree.write(f"{self.folder}/power/control", "auto" if model.mobile else "on")

    def advance_hardware(self, seconds: float) -> None:
        pass

    def fdinfo(self, client: Client) -> dict[str, str]:
        return {}


class NvidiaGpu(NvidiaDevice):
    """A card that the stand-in library reports. A load is a share of the whole GPU's time."""

    def __init__(self, machine: Machine, nvml: Nvml, address: str, minor: int, model: Model):
        super().__init__(machine.tree, (6, 12), address, minor, model=model)
        self.machine, self.nvml = machine, nvml
        self.index = sum(isinstance(device, NvidiaGpu) for device in machine.devices)
        nvml.lines["nvml"] |= {"count": [self.index + 1], address: [self.index]}
        machine.devices.append(self)
        # While a kernel runs, these shares of the SMs, tensor cores and bandwidth are in use.
        self.units = (0.8, 0.4, 0.5)
        self.mig_slices: tuple[int, ...] = ()  # Of each instance. The first lists the clients.
        self.mps_server: Process | None = None
        self.pid_offset = 0  # NVML gives the pids of another namespace.
        self.in_wsl = False
        self.stuck_at_zero = False
        self.joules = 5_000_000.0
        self.watts = model.idle_watts
        self.xids: list[int] = []
        self.ecc_errors = [0, 0]  # Corrected and uncorrected.
        self.more_clock_reasons = 0
        self._random = Random(address)
        self._clock = 0.0
        self._sample_due = SAMPLE_SECONDS
        self._work: list[dict[int, float]] = [{} for _ in ENGINES]  # By pid, in this sample.
        self._ring: deque[str] = deque(maxlen=RING_LENGTH)
        self._latest = [0, 0, 0]
        self._instance_seconds = [0.0] * 7
        self._power_steps: deque[tuple[float, float]] = deque(maxlen=60)  # The newest first.
        self._calls = 0

    def run(self, process: Process, memory_bytes: int, **loads: float) -> Client:
        """Makes a CUDA context. CUDA opens the node of every GPU, whichever it uses."""
        others = [d.node for d in self.machine.devices if isinstance(d, NvidiaGpu) and d != self]
        for node in [] if self.in_wsl else ["/dev/nvidiactl", "/dev/nvidia-uvm", *others]:
            process.hold(node)
        return process.open(self, memory_bytes, **loads)

    def restart_samples(self, wall_clock: Callable[[], float]) -> None:
        """Drops the samples so far, and stamps the next ones with another clock."""
        self.nvml.wall_clock = wall_clock
        self._ring.clear()

    def advance(self, seconds: float) -> None:
        if self._calls != (calls := self.nvml.count("calls")):  # A query wakes the GPU.
            self._calls = calls
            self.wake()
        super().advance(seconds)
        pids = {
            client.id: process.pid + self.pid_offset
            for process in self.machine.processes
            for client in process.clients.values()
        }
        self._take_samples(seconds, pids)
        own = self._sensor_lines() | self._memory_lines()
        lists = self._process_lines(pids)
        if self.mig_slices:
            own |= self._mig_lines(lists)
        else:
            own |= lists | self._load_lines()
        self.nvml.lines[str(self.index)] = own
        self.nvml.write()

    def advance_hardware(self, seconds: float) -> None:
        model = self.model
        # A context alone raises the clocks, and so the power.
        share = 0.08 + 0.92 * min(self.load("compute"), 1) if self.clients else 0
        watts = model.idle_watts + share * (model.limit_watts - model.idle_watts)
        self.joules += watts * seconds
        self._note_power(watts, seconds)
        # The load fills the MIG instances in turn.
        left = self.load("compute") * sum(self.mig_slices)
        for index, slices in enumerate(self.mig_slices):
            self._instance_seconds[index] += min(left / slices, 1) * seconds
            left = max(left - slices, 0)

    def _note_power(self, watts: float, seconds: float) -> None:
        """NVML gives the mean over the last second."""
        if seconds > 0:
            self._power_steps.appendleft((watts, seconds))
        joules = covered = 0.0
        for step_watts, step_seconds in self._power_steps:
            part = min(step_seconds, 1 - covered)
            joules, covered = joules + step_watts * part, covered + part
        self.watts = joules / covered if covered else watts

    def _take_samples(self, seconds: float, pids: dict[int, int]) -> None:
        """Each sample gives an engine's load in whole percent, and names one of its processes."""
        end = self._clock + seconds
        wall_offset = self.nvml.wall_clock() - end
        while self._clock < end:
            step = min(self._sample_due, end) - self._clock
            for client in self.clients:
                pid = self.mps_server.pid if self.mps_server else pids[client.id]
                for work, engine in zip(self._work, ENGINES):
                    if load := client.loads.get(engine, 0):
                        work[pid] = work.get(pid, 0) + load * step
            self._clock = min(self._sample_due, end)
            if self._clock == self._sample_due:
                self._end_sample(round((wall_offset + self._clock) * 1e6))

    def _end_sample(self, microseconds: int) -> None:
        entry = str(microseconds)
        for index, work in enumerate(self._work):
            percent = min(round(100 * sum(work.values()) / SAMPLE_SECONDS), 100)
            self._latest[index] = percent = 0 if self.stuck_at_zero else percent
            pid = self._random.choices(list(work), list(work.values()))[0] if percent else 0
            entry += f" {percent} {pid}"
            work.clear()
        self._ring.append(entry)
        self._sample_due += SAMPLE_SECONDS

    def _gpm_totals(self, busy_seconds: float) -> list[float]:
        return [self._clock, *(busy_seconds * share for share in (1, *self.units))]

    def _load_lines(self) -> Lines:
        lines: Lines = {
            f"{GET}UtilizationRates": [self._latest[0], self._latest[0] // 2],
            f"{GET}EncoderUtilization": [self._latest[1], 167_000],
            f"{GET}DecoderUtilization": [self._latest[2], 167_000],
            "ring": list(self._ring),
        }
        if self.model.hopper:
            lines["gpm"] = self._gpm_totals(self.busy_seconds.get("compute", 0))
        return lines

    def _process_lines(self, pids: dict[int, int]) -> Lines:
        lists: dict[str, list[int]] = {"Compute": [], "Graphics": [], "MPSCompute": []}
        for client in self.clients:
            pid = pids[client.id]
            entry = [pid, NOT_AVAILABLE if self.in_wsl else client.memory_bytes]
            through_mps = self.mps_server and pid != self.mps_server.pid
            lists["MPSCompute" if through_mps else "Compute"] += entry
            if "video" in client.loads:  # A process can be in two lists.
                lists["Graphics"] += entry
        return {f"{GET}{kind}RunningProcesses_v2": entries for kind, entries in lists.items()}

    def _mig_lines(self, lists: Lines) -> Lines:
        """The GPU gives no load, and its own lists need privilege. Those of an instance do not."""
        lines: Lines = {f"{key}.error": [NO_PERMISSION] for key in lists}
        compute = f"{GET}ComputeRunningProcesses_v2"
        for index, slices in enumerate(self.mig_slices):
            self.nvml.lines[f"{self.index}/{index}"] = {
                f"{GET}GpuInstanceId": [index + 1],
                f"{GET}Attributes_v2": [slices],
                compute: lists[compute] if index == 0 else [],
            }
            if self.model.hopper:
                lines[f"gpm{index + 1}"] = self._gpm_totals(self._instance_seconds[index])
        return lines

    def _memory_lines(self) -> Lines:
        if (total := self.model.memory_bytes) is None:
            return {}
        used = sum(client.memory_bytes for client in self.clients)
        free = total - RESERVED_BYTES - used
        return {
            f"{GET}MemoryInfo": [total, free, used + RESERVED_BYTES],
            f"{GET}MemoryInfo_v2": [total, RESERVED_BYTES, free, used],
        }

    def _sensor_lines(self) -> Lines:
        model, load = self.model, min(self.load("compute"), 1)
        celsius = round(35 + 40 * load)
        idle_clocks, power_cap = 0x1, 0x4
        reasons = self.more_clock_reasons | (power_cap if load > 0.95 else 0)
        reasons |= 0 if self.clients else idle_clocks
        figures: Lines = {
            "Name": [model.name],
            "PciInfo_v3": [int(part, 16) for part in self.address[:-2].split(":")],
            "TotalEnergyConsumption": [round(self.joules * 1000)],
            "PowerUsage": [round(self.watts * 1000)],
            "EnforcedPowerLimit": [round(model.limit_watts * 1000)],
            "ClockInfo": [top if self.clients else top // 6 for top in model.max_megahertz],
            "MaxClockInfo": model.max_megahertz,
            "CurrentClocksEventReasons": [reasons],
            "CurrentClocksThrottleReasons": [reasons],
            "Temperature": [celsius],
            "TemperatureV": [celsius],
            "FieldValues": [celsius + 6 if model.hopper else 0],
            "NumFans": [model.fans],
            "FanSpeed_v2": [round(30 + 75 * load)] * model.fans,  # It can pass 100.
            "FanSpeedRPM": [round(900 + 2000 * load)] * model.fans,
        }
        if not self.in_wsl:
            figures["MinorNumber"] = [self.minor]
        if model.hopper or self.mig_slices:
            figures["MigMode"] = [int(bool(self.mig_slices))] * 2
        if model.data_centre:  # Since the driver was loaded, and ever.
            figures["TotalEccErrors"] = [*self.ecc_errors, 900, 90]
        lines: Lines = {"xids": self.xids, "nvmlGpmQueryDeviceSupport": [int(model.hopper)]}
        return lines | {GET + name: values for name, values in figures.items()}
