"""An RK3588 board. Synthetic: written from the drivers' source, not taken from hardware."""

import math
from pathlib import Path

from .device import GIB
from .host import Host
from .machine import Machine
from .process import Process
from .tree import Tree

PLATFORM = "/sys/devices/platform"
DEBUGFS = "/sys/kernel/debug"
CORES = ("fdab0000.npu", "fdac0000.npu", "fdad0000.npu")
ENCODERS = ("fdbd0000.rkvenc-core", "fdbe0000.rkvenc-core")
DECODERS = ("fdc38100.rkvdec-core", "fdc48100.rkvdec-core")
CAMERA_PASSWORD = "hunter2"

JOBS_PER_BUSY_SECOND = 100  # Each raises an interrupt.


def _add_node(tree: Tree, device: str, kind: str, name: str) -> str:
    folder = f"{PLATFORM}/{device}/{kind}/{name}"
    tree.link_to(f"{folder}/device", f"{PLATFORM}/{device}")
    tree.link_to(f"/sys/class/{kind}/{name}", folder)
    node = f"/dev/{'dri' if kind == 'drm' else kind}/{name}"
    tree.write(node, b"")
    return node


def add_rocket_node(tree: Tree) -> str:
    """Returns the node of the mainline driver, whose parent is a stand-in without a driver."""
    tree.write(f"{PLATFORM}/rknn/uevent", "MODALIAS=platform:rknn")
    return _add_node(tree, "rknn", "accel", "accel0")


class PowerDomain:
    """The runtime PM of one platform device."""

    def __init__(self, tree: Tree, name: str, off_delay: float) -> None:
        self.tree, self.off_delay = tree, off_delay
        self.folder = f"{PLATFORM}/{name}/power"
        self.awake_seconds = 700.0
        self.idle_for = math.inf

    def advance(self, seconds: float, working: bool) -> None:
        lingers = max(self.off_delay - self.idle_for, 0)
        self.awake_seconds += seconds if working else min(lingers, seconds)
        self.idle_for = 0 if working else self.idle_for + seconds
        files: dict[str, object] = {
            "control": "auto",
            "runtime_status": "suspended" if self.idle_for > self.off_delay else "active",
            "runtime_active_time": int(self.awake_seconds * 1000),
            "runtime_suspended_time": 80_000_000,
        }
        self.tree.write_all(self.folder, files)


class Rk3588(Machine):
    def __init__(self, root: Path, mainline: bool) -> None:
        tree, clocks = Tree(root), [1_800_000] * 4 + [2_400_000] * 4
        kernel = (6, 18) if mainline else (6, 1)
        super().__init__(Host(tree, kernel, "RK3588 board", clocks, 16 * GIB, x86=False))
        self.mainline = mainline
        self.npu_users: dict[int, tuple[Process, int, float]] = {}  # With core and load, by pid.
        self.stuck_percent: int | None = None  # What the load reads after a job has hung.
        self._holders: set[int] = set()
        self._jobs = [5000.0] * 3
        self._window_seconds = 0.0
        self._window_busy = [0.0] * 3
        self._percents = [0] * 3
        tree.write("/sys/firmware/devicetree/base/compatible", b"radxa,rock-5b\0rockchip,rk3588\0")
        for number, zone in enumerate(("soc-thermal", "gpu-thermal", "npu-thermal")):
            files = {"type": zone, "temp": 50_000 + 2000 * number}
            tree.write_all(f"/sys/class/thermal/thermal_zone{number}", files)
        self._add_device("display-subsystem", "rockchip-drm")
        _add_node(self.tree, "display-subsystem", "drm", "card0")
        self.npu_power = self._add_mainline_npu() if mainline else self._add_vendor_devices()

    def _add_device(self, name: str, driver: str) -> None:
        self.tree.write(f"{PLATFORM}/{name}/uevent", f"DRIVER={driver}")
        self.tree.link_to(f"/sys/bus/platform/devices/{name}", f"{PLATFORM}/{name}")
        self.tree.link_to(f"/sys/bus/platform/drivers/{driver}/{name}", f"{PLATFORM}/{name}")
        self.tree.link_to(f"{PLATFORM}/{name}/driver", f"/sys/bus/platform/drivers/{driver}")

    def _add_devfreq(self, name: str, hertz: int) -> None:
        # The NPU's `load` is always 100, and a read of any other disturbs its governor.
        files: dict[str, object] = {
            "cur_freq": hertz,
            "available_frequencies": "300000000 1000000000",
            "load": f"100@{hertz}Hz",
        }
        self.tree.write_all(f"/sys/class/devfreq/{name}", files)

    def _add_mainline_npu(self) -> list[PowerDomain]:
        for core in CORES:
            self._add_device(core, "rocket")
        self.npu_node = add_rocket_node(self.tree)
        return [PowerDomain(self.tree, core, off_delay=0.05) for core in CORES]

    def _add_vendor_devices(self) -> list[PowerDomain]:
        _add_node(self.tree, "display-subsystem", "drm", "renderD128")
        self._add_device(CORES[0], "RKNPU")
        _add_node(self.tree, CORES[0], "drm", "card1")
        self.npu_node = _add_node(self.tree, CORES[0], "drm", "renderD129")
        self._add_devfreq(CORES[0], 1_000_000_000)
        self.tree.write(f"{DEBUGFS}/rknpu/freq", 1_000_000_000)  # A read powers the NPU up.

        self._add_device("fb000000.gpu", "mali")
        self._add_devfreq("fb000000.gpu", 300_000_000)
        self.tree.write("/dev/mali0", b"")
        self.tree.write(f"{DEBUGFS}/mali0/dvfs_utilization", "busy_time: 100 idle_time: 900")
        self.tree.write("/sys/class/misc/mali0/device/utilisation", 0)  # A read sleeps.
        self._add_devfreq("dmc", 2_112_000_000)
        self._add_video_engines()
        return [PowerDomain(self.tree, CORES[0], off_delay=3)]

    def _add_video_engines(self) -> None:
        """The encoders have stopped, but the driver keeps their last load."""
        lines = []
        for core, percent in zip(ENCODERS + DECODERS, (98, 11, 20, 10)):
            self._add_device(core, "mpp")
            PowerDomain(self.tree, core, off_delay=0).advance(1, working=core in DECODERS)
            lines.append(f"{core:<25} load: {percent:6.2f}% utilization: {percent:6.2f}%")
        self.tree.write("/proc/mpp_service/load", "\n".join(lines))
        lines = ["num of scheduler = 3", "================= load =================="]
        percents = {"rga3_core0": 8, "rga3_core1": 0, "rga2": 30}
        for index, (name, percent) in enumerate(percents.items()):
            lines += [f"scheduler[{index}]: {name}", f"\t load = {percent}%", "-" * 35]
        lines.append(f"\t process 17: pid = 9, name: ffmpeg -i rtsp://me:{CAMERA_PASSWORD}@camera")
        self.tree.write(f"{DEBUGFS}/rkrga/load", "\n".join(lines))

    def use_npu(self, process: Process, core: int, load: float) -> None:
        if self.npu_node not in process.nodes:
            process.hold(self.npu_node)
            number = 100 + len(process.nodes)
            self.tree.write(f"{process.folder}/fdinfo/{number}", "pos:\t0\nmnt_id:\t26")
        self.npu_users[process.pid] = (process, core, load)

    def _advance_windows(self, seconds: float, loads: list[float]) -> None:
        """The driver shows the last finished second, rounded down."""
        while seconds > 0:
            step = min(seconds, 1 - self._window_seconds)
            self._window_busy = [busy + load * step for busy, load in zip(self._window_busy, loads)]
            self._window_seconds, seconds = self._window_seconds + step, seconds - step
            if self._window_seconds >= 1 - 1e-9:
                self._percents = [int(100 * busy + 1e-6) for busy in self._window_busy]
                self._window_seconds, self._window_busy = 0, [0.0] * 3
        percents = [self.stuck_percent or percent for percent in self._percents]
        cores = "".join(f" Core{core}: {percent:2}%," for core, percent in enumerate(percents))
        self.tree.write(f"{DEBUGFS}/rknpu/load", f"NPU load: {cores}")

    def advance_machine(self, seconds: float) -> None:
        super().advance_machine(seconds)
        users = [
            user
            for user in self.npu_users.values()
            if user[0] in self.processes and self.npu_node in user[0].nodes
        ]
        loads = [min(sum(load for _, on, load in users if on == core), 1) for core in range(3)]
        holders = {process.pid for process, *_ in users}
        if holders != self._holders and not self.mainline:
            self.npu_power[0].idle_for = 0  # Any ioctl powers the NPU up.
        self._holders = holders
        for core, domain in enumerate(self.npu_power):
            working = loads[core] > 0 if self.mainline else any(loads) or bool(self.stuck_percent)
            domain.advance(seconds, working)
        lines = ["           CPU0"]
        for core, load in enumerate(loads):
            self._jobs[core] += JOBS_PER_BUSY_SECOND * load * seconds
            names = f"fdab9000.iommu, {CORES[core if self.mainline else 0]}"
            count = math.ceil(self._jobs[core])
            lines.append(f" {92 + core}: {count:10}  GICv3 {142 + core} Level  {names}")
        self.tree.write("/proc/interrupts", "\n".join(lines))
        if not self.mainline:
            self._advance_windows(seconds, loads)


def rk3588(root: Path, mainline: bool = False) -> Rk3588:
    """A camera recorder with a detector on one of the NPU's cores."""
    board = Rk3588(root, mainline)
    with board.starting("frigate.detector", cpus=0.3) as process:
        board.use_npu(process, core=0, load=0.6)
    board.advance(2)
    return board
