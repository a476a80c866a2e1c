"""The machine-wide files of a Linux host."""

from .device import GIB, Kernel
from .process import TICKS_PER_SECOND, USER_SHARE
from .tree import Tree

RAPL = "/sys/devices/virtual/powercap/intel-rapl/intel-rapl:0"
RAPL_RANGE = 262_143_328_850
CORETEMP = "/sys/devices/platform/coretemp.0/hwmon/hwmon2"


class Host:
    def __init__(
        self,
        tree: Tree,
        kernel: Kernel,
        model: str,
        top_kilohertz: list[int],
        memory_bytes: int,
        x86: bool = True,
    ) -> None:
        self.x86 = x86
        self.tree = tree
        self.top_kilohertz = top_kilohertz  # For each CPU.
        self.memory_bytes = memory_bytes
        self.uptime = 90_000.0
        self.busy_seconds = 4_000.0
        self.other_watts = 0.0  # Of parts of the package that have no zone of their own.
        self.joules = {"package-0": 262_100.0, "core": 9_000.0}  # The first wraps soon.
        tree.write_all(
            "/proc",
            {
                "sys/kernel/hostname": "simulated",
                "sys/kernel/osrelease": f"{kernel[0]}.{kernel[1]}.0-simulated",
                "sys/kernel/perf_event_paranoid": 4,
            },
        )
        tree.write("/etc/os-release", 'PRETTY_NAME="Simulated Linux"')
        tree.write("/etc/passwd", "root:x:0:0::/root:/bin/sh\nuser:x:1000:1000::/home/user:/bin/sh")
        if x86:
            tree.write("/proc/cpuinfo", "processor\t: 0\nvendor_id\t: GenuineIntel")
            tree.write("/sys/class/dmi/id/product_name", f"Simulated {model}")
            tree.write_all(CORETEMP, {"name": "coretemp", "temp1_label": "Package id 0"})
            tree.link_to("/sys/class/hwmon/hwmon2", CORETEMP)
        else:
            tree.write("/sys/firmware/devicetree/base/model", f"Simulated {model}\0".encode())
        for cpu, top in enumerate(top_kilohertz):
            files = {"related_cpus": cpu, "cpuinfo_max_freq": top, "scaling_cur_freq": top // 2}
            tree.write_all(f"/sys/devices/system/cpu/cpufreq/policy{cpu}", dict(files))

    def advance(
        self, seconds: float, cpus: float, used_bytes: int, gpu_watts: float | None
    ) -> None:
        """`gpu_watts` is the power of the integrated GPU, if there is one."""
        self.uptime += seconds
        self.busy_seconds += cpus * seconds
        count = len(self.top_kilohertz)
        busy = self.busy_seconds / count * TICKS_PER_SECOND
        idle = self.uptime * TICKS_PER_SECOND - busy
        ticks = [int(t) for t in (busy * USER_SHARE, 0, busy * (1 - USER_SHARE), idle)] + [0] * 6
        lines = ["cpu  " + " ".join(str(t * count) for t in ticks)]
        lines += [f"cpu{cpu} " + " ".join(map(str, ticks)) for cpu in range(count)]
        memory = {
            "MemTotal": self.memory_bytes,
            "MemAvailable": self.memory_bytes - used_bytes - 2 * GIB,
            "SwapTotal": 2 * GIB,
            "SwapFree": 2 * GIB,
        }
        files: dict[str, object] = {
            "uptime": f"{self.uptime:.2f} 0.00",
            "stat": "\n".join([*lines, "ctxt 1000"]),
            "meminfo": "\n".join(f"{k + ':':<16}{v // 1024:>8} kB" for k, v in memory.items()),
        }
        for resource in ("cpu", "io", "memory"):
            stalled = int(self.busy_seconds * 1000) if resource == "cpu" else 0
            files[
                f"pressure/{resource}"
            ] = f"some avg10=0.00 avg60=0.00 avg300=0.00 total={stalled}"
        self.tree.write_all("/proc", files)
        if self.x86:
            self.tree.write(f"{CORETEMP}/temp1_input", int(50 + 45 * cpus / count) * 1000)
            self._advance_energy(seconds, 3 * cpus, gpu_watts)

    def _advance_energy(self, seconds: float, core_watts: float, gpu_watts: float | None) -> None:
        package_watts = 4 + core_watts + (gpu_watts or 0) + self.other_watts
        zones = {"package-0": package_watts, "core": core_watts}
        if gpu_watts is not None:
            zones["uncore"] = gpu_watts
        for index, (zone, watts) in enumerate(zones.items()):
            self.joules[zone] = self.joules.get(zone, 0) + watts * seconds
            folder = f"{RAPL}/intel-rapl:0:{index - 1}" if index else RAPL
            microjoules = int(self.joules[zone] * 1e6) % RAPL_RANGE
            self.tree.write_all(
                folder, {"name": zone, "max_energy_range_uj": RAPL_RANGE, "energy_uj": microjoules}
            )
            link = "/sys/class/powercap/" + folder.rsplit("/", 1)[1]
            if not self.tree.path(link).exists():
                self.tree.link_to(link, folder)
