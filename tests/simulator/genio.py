"""MediaTek's boards and a phone. Synthetic: no capture of their files is known."""

from pathlib import Path

from .apu import NEWER, OLDER, PLATFORM, Apu, Generation
from .device import GIB
from .host import Host
from .machine import Machine
from .process import Process
from .tree import Tree

CHIPS = {350: ["mt8365"], 700: ["mt8390", "mt8188"], 720: ["mt8391", "mt8189"]}

GPU_OFF_DELAY = 0.05  # Its autosuspend delay, which is assumed.

# What SELinux keeps from `adb shell` without root.
DENIED_TO_SHELL = [
    "/proc/aputag",
    "/proc/mtk_mali",
    "/sys/bus/platform/devices",
    "/sys/bus/platform/drivers",
    "/sys/class/devfreq",
    "/sys/class/misc/apusys",
    "/sys/class/thermal",
    "/sys/kernel/debug",
    "/sys/kernel/ged",
    "/sys/kernel/helio-dvfsrc",
]


class GuardedTree(Tree):
    """A denied folder has no permissions. It is empty too, because root ignores permissions."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self._denied: tuple[str, ...] = ()

    def deny(self, folder: str) -> None:
        if self.path(folder).exists():
            self.remove(folder)
        self.path(folder).mkdir(mode=0, parents=True)
        self._denied += (f"{folder}/",)

    def write(self, path: str, value: object) -> None:
        if not path.startswith(self._denied):
            super().write(path, value)

    def link(self, path: str, text: str) -> None:
        if not path.startswith(self._denied):
            super().link(path, text)

    def remove(self, path: str) -> None:
        for folder in [folder for folder in self._denied if folder.startswith(f"{path}/")]:
            self.path(folder).chmod(0o700)
            self._denied = tuple(other for other in self._denied if other != folder)
        super().remove(path)


class Board(Machine):
    def __init__(self, root: Path, model: str, chips: list[str], cpus: list[int]) -> None:
        self.guarded = GuardedTree(root)
        super().__init__(Host(self.guarded, (5, 15), model, cpus, 4 * GIB, x86=False))
        self.apu: Apu | None = None
        self.gpu_users: dict[int, tuple[Process, float, int]] = {}  # With load and pages, by pid.
        self.load_file = ("", "")  # Its path and format.
        self.gpu_power = ""  # The folder of its runtime PM, if the driver uses that.
        self._gpu_holders: set[int] = set()
        self._gpu_powered_until = 0.0
        self._gpu_awake_seconds = 300.0
        self.interrupts_per_second = 0  # Of the Genio 350's APU.
        names = "".join(f"mediatek,{chip}\0" for chip in chips)
        self.tree.write("/sys/firmware/devicetree/base/compatible", names.encode())
        for number, (zone, millis) in enumerate({"cpu_big0": 58000, "gpu1": 51000}.items()):
            self.add_zone(number, zone, millis)

    def add_zone(self, number: int, name: str, millis: int) -> None:
        self.tree.write_all(
            f"/sys/class/thermal/thermal_zone{number}", {"type": name, "temp": millis}
        )

    def add_mali(self, name: str) -> str:
        self.tree.write("/dev/mali0", b"")
        self.tree.folder("/sys/bus/platform/drivers/mali")
        self.tree.link_to(f"{PLATFORM}/{name}/driver", "/sys/bus/platform/drivers/mali")
        # A read of it would disturb the governor.
        self.tree.write("/proc/mtk_mali/utilization", "ACTIVE=1 3D/TA/COMPUTE=1/0/0 OPP_IDX=3")
        return f"{PLATFORM}/{name}"

    def add_apu(self, generation: Generation, with_log: bool = True) -> Apu:
        self.apu = Apu(self.tree, generation, with_log, self.uptime)
        self.add_zone(2, "apu", 54000)
        return self.apu

    def use_gpu(self, process: Process, load: float, pages: int) -> None:
        if "/dev/mali0" not in process.nodes:
            process.hold("/dev/mali0")
        self.gpu_users[process.pid] = (process, load, pages)

    def _advance_gpu_power(self, seconds: float, working: bool) -> None:
        start = self.uptime - seconds
        holders = {process.pid for process in self.processes if "/dev/mali0" in process.nodes}
        if working:
            self._gpu_powered_until = self.uptime + GPU_OFF_DELAY
        elif holders - self._gpu_holders:
            self._gpu_powered_until = start + GPU_OFF_DELAY
        self._gpu_holders = holders
        self._gpu_awake_seconds += max(min(self.uptime, self._gpu_powered_until) - start, 0)
        awake = int(self._gpu_awake_seconds * 1000)
        files: dict[str, object] = {
            "control": "auto",
            "autosuspend_delay_ms": int(GPU_OFF_DELAY * 1000),
            "runtime_status": "active" if self.uptime < self._gpu_powered_until else "suspended",
            "runtime_active_time": awake,
            "runtime_suspended_time": int(self.uptime * 1000) - awake,
        }
        if self.gpu_power:
            self.tree.write_all(self.gpu_power, files)

    def _advance_gpu(self, seconds: float) -> None:
        users = [user for user in self.gpu_users.values() if user[0] in self.processes]
        load = min(sum(load for _, load, _ in users), 1)
        self._advance_gpu_power(seconds, working=load > 0)
        # The file has the governor's last window, and nothing of the work before it. The governor
        # stops when runtime PM suspends the GPU, and its last figure stays.
        path, form = self.load_file
        suspended = self.gpu_power and self.uptime >= self._gpu_powered_until
        if not suspended or not self.tree.path(path).exists():
            self.tree.write(path, form.format(round(100 * load), 100 - round(100 * load)))
        lines = [f"{'mali0':<16}  {sum(pages for *_, pages in users):10}"]
        lines += [f"  kctx-0xffffffc0123{p.pid:05x} {pages:10} {p.pid:10}" for p, _, pages in users]
        self.tree.write("/proc/mtk_mali/gpu_memory", "\n".join(lines))

    def advance_machine(self, seconds: float) -> None:
        super().advance_machine(seconds)
        self._advance_gpu(seconds)
        if self.apu:
            self.apu.advance(self.uptime, self.processes)
            count, name = self.apu.interrupts, "GICv3 660 Level     apu_ipi"
        else:
            count = int(self.uptime * self.interrupts_per_second)
            name = "MT_SYSIRQ 109 Level     mtk_vpu-remoteproc"
        line = f" 87: {count:10} {0:10}  {name}"
        self.tree.write("/proc/interrupts", f"           CPU0       CPU1\n{line}")


def genio(root: Path, number: int, with_log: bool = True) -> Board:
    """A board on Yocto with a compositor, and two models on its APU."""
    cpus = [2_000_000] * 4 if number == 350 else [2_000_000] * 6 + [2_200_000] * 2
    board = Board(root, f"Genio {number} EVK", CHIPS[number], cpus)
    mali = "13040000.mali" if number == 350 else "13000000.mali"
    board.load_file = (f"{board.add_mali(mali)}/gpu_utilization", "{}")
    board.gpu_power = f"{PLATFORM}/{mali}/power"
    clocks: dict[str, object] = {
        "cur_freq": 390_000_000,
        "available_frequencies": "390000000 880000000",
    }
    board.tree.write_all(f"/sys/class/devfreq/{mali}", clocks)
    with board.starting("weston", cpus=0.1) as process:
        board.use_gpu(process, 0.12, 12_000)
    if number == 350:
        board.tree.write_all(
            "/sys/class/remoteproc/remoteproc0", {"name": "apu", "state": "running"}
        )
        board.interrupts_per_second = 30
        return board

    board.tree.write("/sys/bus/platform/drivers/dramc_drv/dram_data_rate", "DRAM data rate = 3733")
    apu = board.add_apu(OLDER if number == 700 else NEWER, with_log)
    # They overlap by 5 ms in each 50, so the APU is busy for 20 + 10 - 5 of them.
    with board.starting("python3", "detect.py", cpus=0.6) as process:
        apu.run(process, seconds=0.020, period=0.05)
    with board.starting("gst-launch-1.0", cpus=0.4) as process:
        apu.run(process, seconds=0.010, period=0.05, delay=0.015)
    return board


def android_phone(root: Path, rooted: bool = True) -> Board:
    """A Dimensity phone in `adb shell`, on which an app's model runs through NNAPI."""
    board = Board(root, "phone", ["MT6893"], [2_000_000] * 4 + [2_600_000] * 3 + [3_000_000])
    tree = board.tree
    tree.remove("/etc")
    tree.write("/system/build.prop", b"")
    board.add_mali("13000000.mali")
    board.load_file = ("/sys/kernel/ged/hal/gpu_utilization", "{} 0 {}")
    tree.write("/sys/kernel/ged/hal/current_freqency", "37 570000")
    tree.write(
        "/sys/kernel/helio-dvfsrc/dvfsrc_dump", "Vcore     : 650000   uv\nDDR       : 4266000  khz"
    )
    apu = board.add_apu(OLDER)
    with board.starting("surfaceflinger", cpus=0.2) as process:
        board.use_gpu(process, 0.1, 30_000)
    with board.starting("com.example.cam", cpus=0.7, uid=10234) as process:
        board.use_gpu(process, 0.25, 50_000)
    with board.starting("android.hardware.neuralnetworks-shim-service-mtk", cpus=0.1) as process:
        apu.run(process, seconds=0.012, period=0.04)
    if not rooted:
        for folder in DENIED_TO_SHELL + [f"{process.folder}/fd" for process in board.processes]:
            board.guarded.deny(folder)
    return board
