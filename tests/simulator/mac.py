"""A synthetic Apple Silicon Mac, with the responses of platform/probes/apple/macos/queries.h."""

import plistlib
import struct
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count, pairwise
from typing import Literal

from .device import GIB
from .process import TICKS_PER_SECOND, USER_SHARE
from .story import Simulation
from .tree import Tree

MACH_HERTZ = 24_000_000
PAGE_BYTES = 16384
CPUS = 12
CLOCKS_MHZ = {"ECPU": [744, 1044, 2748], "PCPU": [696, 2424, 4056], "GPUPH": [338, 618, 1380]}
USER = 501
ANED_COALITION = 3
ANE_WATTS = 5
GPU_WATTS = 12
THROTTLES = ("ADCLK_TRIG", "SW_TRIG", "HW_TRIG", "DITHER_TRIG", "PPT_TRIG", "EXT_TRIG0")

# The flaws below are those that others have measured on an M4 Pro, an M5 Pro and an M6.
DEVICE_UTILIZATION = [(0, 0), (0.23, 67), (0.45, 81), (0.9, 99), (1, 8)]  # By the true load.
OVERLAP = 1.41  # A process that fills the GPU has several command buffers in flight.
APPS_SHARE_OF_ANE_ENERGY = 0.93
ACTUAL_SHARE_AT_TOP_CLOCK = 0.75  # The rest of that time is spent one step below the request.
FIRMWARE_LINGER_SECONDS = 5.7

# The only sign of the ANE's power state that a chip gives. The "floor" is stuck at F1.
AneSignal = Literal["cluster", "firmware", "floor"]


def _device_utilization(load: float) -> int:
    for (low, at_low), (high, at_high) in pairwise(DEVICE_UTILIZATION):
        if load <= high:
            return round(at_low + (at_high - at_low) * (load - low) / (high - low))
    return DEVICE_UTILIZATION[-1][1]


@dataclass
class MacProcess:
    """`cpus`, `gpu` and `ane` are the true loads, whatever macOS makes of them."""

    pid: int
    name: str
    coalition: int
    cpus: float = 0
    gpu: float | None = None  # The GPU load, if the process is a GPU client.
    ane: float = 0
    neural_bytes: int = 0
    arguments: tuple[str, ...] = ()
    parent: int = 1
    cpu_seconds: float = 0
    gpu_seconds: float = 0
    uid: int = USER  # Only root can read the usage of another user's process.
    ane_billed_to: int | None = None  # The coalition of a service, such as ANED_COALITION.
    # A later process can have a lower pid, because pids wrap.
    started_us: int = field(default_factory=count(1).__next__)


class Mac(Simulation):
    def __init__(
        self,
        tree: Tree,
        chip: str,
        macos: int,
        stalled: bool = False,
        ane_signal: AneSignal = "cluster",
    ) -> None:
        """With `stalled`, the power manager's energy counters do not advance."""
        super().__init__(tree)
        self.variables["ACCELSTAT_POWERMETRICS"] = "off"  # It would measure the real machine.
        self.macos = macos
        self.stalled = stalled
        self.ane_signal = ane_signal
        self.counts_ane = macos >= 15  # The driver fills in each coalition's ANE time and energy.
        self.lists_ane_energy = True
        self.processes = [
            MacProcess(1, "launchd", coalition=1, uid=0),
            MacProcess(310, "aned", coalition=ANED_COALITION, uid=0),
        ]
        self.ane_throttle: str | None = None  # One of THROTTLES.
        self.thermal_pressure = 0
        self.ane_bytes_per_second: float | None = None  # Read from DRAM. Few chips count it.
        self.ane_seconds = defaultdict(float, {1: 12.0})  # By coalition.
        self.gpu_joules: dict[int, float] = defaultdict(float)  # By coalition.
        self.ane_last_worked = 0.0
        self.totals: dict[str, float] = {}
        texts = {
            "machdep.cpu.brand_string": f"Apple {chip}",
            "kern.osproductversion": f"{macos}.0",
            "kern.hostname": "simulated",
            "hw.model": "Simulated Mac",
        }
        values = {name: text.encode() + b"\0" for name, text in texts.items()} | {
            "hw.memsize": struct.pack("<Q", 36 * GIB),
            "hw.pagesize": struct.pack("<Q", PAGE_BYTES),
            "vm.swapusage": struct.pack("<QQQII", GIB, GIB, 0, PAGE_BYTES, 1),
            "kern.memorystatus_vm_pressure_level": struct.pack("<I", 1),
        }
        for name, value in values.items():
            self.respond(f"sysctl/{name}", value)
        tree.folder("/mac-answers/usage")
        for uid, name in {0: "root", 88: "_windowserver", USER: "user"}.items():
            self.respond(f"user/{uid}", name)
        self.respond("smc/Tp", {"Tp01": 61.0, "Tp05": 65.0})
        self.respond("smc/Te", {})
        cores = {"ANEDevicePropertyNumANECores": 16}
        self.respond("services/H11ANEIn", [{"class": "H11ANEIn", "DeviceProperties": cores}])
        tables = {"voltage-states1-sram": "ECPU", "voltage-states5-sram": "PCPU"}
        manager: dict[str, object] = {"name": "pmgr"}
        for key, name in (tables | {"voltage-states9": "GPUPH"}).items():
            manager[key] = b"".join(struct.pack("<II", m * 10**6, 800) for m in CLOCKS_MHZ[name])
        self.respond("services/AppleARMIODevice", [manager])

    def respond(self, query: str, value: object) -> None:
        self.tree.write(f"/mac-answers/{query}.plist", plistlib.dumps(value))  # type: ignore

    def _respond_to_root(self, query: str, value: object) -> None:
        self.respond("private", value)
        self.tree.path("/mac-answers/private.plist").chmod(0)
        self.tree.move("/mac-answers/private.plist", f"/mac-answers/{query}.plist")

    def _add(self, name: str, amount: float) -> float:
        self.totals[name] = self.totals.get(name, 1000) + amount
        return self.totals[name]

    def _report(self, subject: str, *channels: dict[str, object]) -> None:
        sample = {"now_ns": int(self.uptime * 1e9), "channels": channels}
        self.respond(f"ioreport/{subject}", sample)

    def _states(self, name: str, states: list[str], on: float, seconds: float) -> dict[str, object]:
        """Spends the fraction `on` of the time in the last state, and the rest in the first."""
        shares = dict.fromkeys(states, 0.0) | {states[0]: 1 - on, states[-1]: on}
        return self._residencies(name, shares, seconds)

    def _residencies(
        self, name: str, shares: dict[str, float], seconds: float
    ) -> dict[str, object]:
        times = {s: self._add(f"{name} {s}", share * seconds) for s, share in shares.items()}
        rows = [{"name": s, "residency": int(time * MACH_HERTZ)} for s, time in times.items()]
        return {"name": name, "states": rows}

    def _energy(self, name: str, watts: float, seconds: float) -> dict[str, object]:
        if name == "GPU Energy":
            return {
                "name": name,
                "unit": "nJ",
                "value": int(self._add(name, watts * seconds) * 1e9),
            }
        joules = self._add(name, 0 if self.stalled else watts * seconds)
        updated = self.uptime - 1200 if self.stalled else self.uptime
        return {
            "name": name,
            "unit": "mJ",
            "value": int(joules * 1e3),
            "updated_ns": int(updated * 1e9),
        }

    def advance_machine(self, seconds: float) -> None:
        cpus = sum(process.cpus for process in self.processes)
        gpu = sum(process.gpu or 0 for process in self.processes)
        ane = sum(process.ane for process in self.processes)
        self._advance_processes(seconds)
        watts = {"CPU Energy": 0.2 + 3 * cpus, "DRAM0": 1, "GPU Energy": GPU_WATTS * gpu}
        if self.lists_ane_energy:
            watts["ANE0"] = ANE_WATTS * ane
        self._report("Energy Model", *(self._energy(n, w, seconds) for n, w in watts.items()))
        self._advance_ane(ane, seconds)
        self._advance_gpu(gpu, seconds)
        self._advance_cpu_clocks(seconds)

        shares = {"user": cpus * USER_SHARE, "system": cpus * (1 - USER_SHARE), "idle": CPUS - cpus}
        ticks = {
            mode: int(self._add(mode, share * seconds / CPUS) * TICKS_PER_SECOND)
            for mode, share in (shares | {"nice": 0}).items()
        }
        self.respond("cpu_ticks", [ticks] * CPUS)
        pages = {"internal": 11 * GIB, "wired": 3 * GIB, "compressor": 0, "purgeable": 0}
        self.respond("memory_pages", {kind: size // PAGE_BYTES for kind, size in pages.items()})
        self.respond("thermal_pressure", self.thermal_pressure)

    def _advance_ane(self, load: float, seconds: float) -> None:
        if load > 0:
            self.ane_last_worked = self.uptime
        if self.ane_signal == "cluster":
            cluster = self._states("ANE0", ["INACT", "ACT"], min(1.25 * load, 1), seconds)
            self._report("SoC Stats/Cluster Power States", cluster)
        elif self.ane_signal == "firmware":
            on = self.uptime - self.ane_last_worked < FIRMWARE_LINGER_SECONDS
            self._report("ANE/IOP State", self._states("status", ["Off", "Running"], on, seconds))
        else:
            self._report("PMP/DCS Floor", self._states("ANE-DCS-BW", ["F1", "F2"], 0, seconds))
        events = [
            self._states(f"ANE_THROTTLE_{t}", ["INACT", "ACT"], t == self.ane_throttle, seconds)
            for t in THROTTLES
        ]
        self._report("SoC Stats/Events", *events)
        if self.ane_bytes_per_second is not None:
            read = int(self._add("ANE0 DCS RD", self.ane_bytes_per_second * seconds))
            self._report("AMC Stats/Perf Counters", {"name": "ANE0 DCS RD", "value": read})

    def _advance_gpu(self, load: float, seconds: float) -> None:
        self._report(
            "GPU Stats/GPU Performance States",
            self._states("GPUPH", ["OFF", "P1", "P2", "P3"], min(1.1 * load, 1), seconds),
        )
        statistics = {
            "Device Utilization %": _device_utilization(load),
            "In use system memory": 2 * GIB,
        }
        service = {"class": "AGXAcceleratorG15X", "gpu-core-count": 18}
        self.respond("services/AGXAccelerator", [service | {"PerformanceStatistics": statistics}])
        # The sensors of a GPU that is off hold placeholders.
        self.respond("smc/Tg", {"Tg05": 58.0} if load else {"Tg04": -4.0, "Tg05": 2.4})

    def _advance_cpu_clocks(self, seconds: float) -> None:
        top = 0.5 * ACTUAL_SHARE_AT_TOP_CLOCK
        requested = {"IDLE": 0.5, "V0P2": 0, "V1P1": 0, "V2P0": 0.5}
        actual = requested | {"V1P1": 0.5 - top, "V2P0": top}
        clusters = {"ECPU": requested, "ECPM": actual, "PCPU": requested, "PCPM": actual}
        self._report(
            "CPU Stats/CPU Complex Performance States",
            *(self._residencies(name, shares, seconds) for name, shares in clusters.items()),
        )

    def _coalition(self, number: int) -> dict[str, int]:
        ane_seconds = self.ane_seconds[number] if self.counts_ane else 0
        return {
            "id": number,
            "ane_ns": int(ane_seconds * 1e9),
            "ane_nj": int(ane_seconds * ANE_WATTS * APPS_SHARE_OF_ANE_ENERGY * 1e9),
            "gpu_nj": int(self.gpu_joules[number] * 1e9),
        }

    def _advance_processes(self, seconds: float) -> None:
        for process in self.processes:
            process.cpu_seconds += process.cpus * seconds
            gpu = process.gpu or 0
            process.gpu_seconds += gpu * (OVERLAP if gpu >= 1 else 1) * seconds
            self.gpu_joules[process.coalition] += GPU_WATTS * gpu * seconds
            self.ane_seconds[process.ane_billed_to or process.coalition] += process.ane * seconds
            usage = {
                "user_ns": int(process.cpu_seconds * USER_SHARE * 1e9),
                "system_ns": int(process.cpu_seconds * (1 - USER_SHARE) * 1e9),
                "footprint_bytes": GIB // 2,
                "neural_bytes": process.neural_bytes if self.macos >= 15 else 0,
            }
            respond = self.respond if process.uid == USER else self._respond_to_root
            respond(f"usage/{process.pid}", usage)
            self.respond(f"coalition_of/{process.pid}", process.coalition)
            words = (process.name, *process.arguments)
            self.respond(f"arguments/{process.pid}", "".join(w + "\0" for w in words).encode())
        self.respond(
            "processes",
            [
                {
                    "pid": p.pid,
                    "parent": p.parent,
                    "name": p.name[:16],
                    "uid": p.uid,
                    "started_us": p.started_us,
                }
                for p in self.processes
            ],
        )
        self.respond("coalitions", [self._coalition(number) for number in self.gpu_joules])
        clients = [
            {
                "id": 2**32 + p.pid,
                "class": "AGXDeviceUserClient",
                "IOUserClientCreator": f"pid {p.pid}, {p.name[:16]}",
                "AppUsage": [{"API": "Metal", "accumulatedGPUTime": int(p.gpu_seconds * 1e9)}],
            }
            for p in self.processes
            if p.gpu is not None
        ]
        self.respond("clients/AGXAccelerator", clients)
