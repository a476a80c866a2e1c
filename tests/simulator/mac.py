"""A synthetic Apple Silicon Mac, with the responses of platform/probes/apple/macos/queries.h."""

import plistlib
import struct
from dataclasses import dataclass

from .device import GIB
from .process import TICKS_PER_SECOND, USER_SHARE
from .story import Simulation
from .tree import Tree

MACH_HERTZ = 24_000_000
PAGE_BYTES = 16384
CPUS = 12
CLOCKS_MHZ = {"ECPU": [744, 1044, 2748], "PCPU": [696, 2424, 4056], "GPUPH": [338, 618, 1380]}


@dataclass
class MacProcess:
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


class Mac(Simulation):
    def __init__(self, tree: Tree, chip: str, macos: int, stalled: bool = False) -> None:
        """With `stalled`, the power manager's energy counters do not advance."""
        super().__init__(tree)
        self.variables["ACCELSTAT_POWERMETRICS"] = "off"  # It would measure the real machine.
        self.macos = macos
        self.stalled = stalled
        self.processes = [MacProcess(1, "launchd", coalition=1)]
        self.thermal_pressure = 0
        self.ane_bytes_per_second: float | None = None  # Read from DRAM. Few chips count it.
        self.ane_seconds = {1: 12.0}  # By coalition.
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
        self.respond("user/501", "user")
        self.respond("smc/Tp", {"Tp01": 61.0, "Tp05": 65.0})
        self.respond("smc/Te", {})
        self.respond("smc/Tg", {"Tg05": 58.0})
        cores = {"ANEDevicePropertyNumANECores": 16}
        self.respond("services/H11ANEIn", [{"class": "H11ANEIn", "DeviceProperties": cores}])
        tables = {"voltage-states1-sram": "ECPU", "voltage-states5-sram": "PCPU"}
        manager: dict[str, object] = {"name": "pmgr"}
        for key, name in (tables | {"voltage-states9": "GPUPH"}).items():
            manager[key] = b"".join(struct.pack("<II", m * 10**6, 800) for m in CLOCKS_MHZ[name])
        self.respond("services/AppleARMIODevice", [manager])

    def respond(self, query: str, value: object) -> None:
        self.tree.write(f"/mac-answers/{query}.plist", plistlib.dumps(value))  # type: ignore

    def _add(self, name: str, amount: float) -> float:
        self.totals[name] = self.totals.get(name, 1000) + amount
        return self.totals[name]

    def _report(self, subject: str, *channels: dict[str, object]) -> None:
        sample = {"now_ns": int(self.uptime * 1e9), "channels": channels}
        self.respond(f"ioreport/{subject}", sample)

    def _states(self, name: str, states: list[str], on: float, seconds: float) -> dict[str, object]:
        """Spends the fraction `on` of the time in the last state, and the rest in the first."""
        shares = {states[0]: 1 - on, states[-1]: on}
        times = {s: self._add(f"{name} {s}", shares.get(s, 0) * seconds) for s in states}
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
        watts = {"CPU Energy": 0.2 + 3 * cpus, "ANE0": 5 * ane, "DRAM0": 1, "GPU Energy": 12 * gpu}
        self._report("Energy Model", *(self._energy(n, w, seconds) for n, w in watts.items()))
        self._report(
            "SoC Stats/Cluster Power States",
            self._states("ANE0", ["INACT", "ACT"], min(1.25 * ane, 1), seconds),
        )
        self._report(
            "GPU Stats/GPU Performance States",
            self._states("GPUPH", ["OFF", "P1", "P2", "P3"], min(1.1 * gpu, 1), seconds),
        )
        if self.ane_bytes_per_second is not None:
            read = int(self._add("ANE0 DCS RD", self.ane_bytes_per_second * seconds))
            self._report("AMC Stats/Perf Counters", {"name": "ANE0 DCS RD", "value": read})
        steps = ["IDLE", "V0P2", "V1P1", "V2P0"]
        self._report(
            "CPU Stats/CPU Complex Performance States",
            *(self._states(name, steps, 0.5, seconds) for name in ("ECPU", "PCPU")),
        )
        statistics = {"Device Utilization %": round(gpu * 100), "In use system memory": 2 * GIB}
        gpu_service = {"class": "AGXAcceleratorG15X", "gpu-core-count": 18}
        self.respond(
            "services/AGXAccelerator", [gpu_service | {"PerformanceStatistics": statistics}]
        )

        shares = {"user": cpus * USER_SHARE, "system": cpus * (1 - USER_SHARE), "idle": CPUS - cpus}
        ticks = {
            mode: int(self._add(mode, share * seconds / CPUS) * TICKS_PER_SECOND)
            for mode, share in (shares | {"nice": 0}).items()
        }
        self.respond("cpu_ticks", [ticks] * CPUS)
        pages = {"internal": 11 * GIB, "wired": 3 * GIB, "compressor": 0, "purgeable": 0}
        self.respond("memory_pages", {kind: size // PAGE_BYTES for kind, size in pages.items()})
        self.respond("thermal_pressure", self.thermal_pressure)

    def _advance_processes(self, seconds: float) -> None:
        for process in self.processes:
            process.cpu_seconds += process.cpus * seconds
            process.gpu_seconds += (process.gpu or 0) * seconds
            attributed = self.ane_seconds.get(process.coalition, 0)
            self.ane_seconds[process.coalition] = attributed + process.ane * seconds
            usage = {
                "user_ns": int(process.cpu_seconds * USER_SHARE * 1e9),
                "system_ns": int(process.cpu_seconds * (1 - USER_SHARE) * 1e9),
                "footprint_bytes": GIB // 2,
                "neural_bytes": process.neural_bytes if self.macos >= 15 else 0,
            }
            self.respond(f"usage/{process.pid}", usage)
            self.respond(f"coalition_of/{process.pid}", process.coalition)
            words = (process.name, *process.arguments)
            self.respond(f"arguments/{process.pid}", "".join(w + "\0" for w in words).encode())
        self.respond(
            "processes",
            [
                {"pid": p.pid, "parent": p.parent, "name": p.name, "uid": 501, "started_us": p.pid}
                for p in self.processes
            ],
        )
        self.respond(
            "coalitions", [{"id": k, "ane_ns": int(v * 1e9)} for k, v in self.ane_seconds.items()]
        )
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
