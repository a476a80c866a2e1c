"""MediaTek's APU and its command log. Synthetic: written from the driver's format strings."""

from collections import deque
from dataclasses import dataclass

from .process import Process
from .tree import Tree

PLATFORM = "/sys/bus/platform/devices"
NODE = "/dev/apusys"

# The firmware's timings are not published, so these values are assumed.
OPEN_SECONDS = 0.03  # A runtime that opens the APU queries the firmware, which wakes it.
OPEN_INTERRUPTS = 4


@dataclass(frozen=True)
class Generation:
    layout: str  # Of the command log.
    power_device: str
    separator: str  # Newer device trees have hyphens in the names of their nodes.
    hold_off: float  # How long the firmware keeps the idle APU powered.


OLDER = Generation("A", "190f0000.apu_top_3", "_", hold_off=0.004)
NEWER = Generation("C", "1c000000.apu-top-3", "-", hold_off=0.05)


@dataclass
class Model:
    """A process that runs one inference in each period."""

    process: Process
    seconds: float
    period: float
    next_start: float
    count: int = 0
    running: bool = False

    @property
    def next_event(self) -> float:
        return self.next_start + (self.seconds if self.running else 0)


class Apu:
    def __init__(self, tree: Tree, generation: Generation, with_log: bool, uptime: float) -> None:
        self.tree = tree
        self.generation = generation
        self.layout = generation.layout if with_log else None
        self.now = uptime
        self.models: list[Model] = []
        self.ring: deque[str] = deque(maxlen=6000 if self.layout == "C" else 3000)
        self.busy_seconds = 0.0  # The true total.
        self.awake_seconds = 0.0
        self.interrupts = 5000  # On the line apu_ipi.
        self.powered_until = 0.0
        self._holders: set[int] = set()
        self._device = f"{PLATFORM}/{generation.power_device}"
        tree.write(NODE, b"")
        tree.link_to(f"/sys/bus/platform/drivers/apu_top_3/{generation.power_device}", self._device)
        # The log keeps what ran long ago.
        self._log(uptime - 600, pid=700, count=0, done=False)
        self._log(uptime - 599.99, pid=700, count=0, done=True)
        for queue in ("dla", "dsp", "dma"):
            tree.write(f"/sys/class/misc/apusys/queue/{queue}_task_num", 0)
        for engine, steps in (("mdla", (250, 900)), ("vpu", (190, 832))):
            hertz = [str(megahertz * 10**6) for megahertz in steps]
            files: dict[str, object] = {
                "available_frequencies": " ".join(hertz),
                "cur_freq": hertz[-1],
            }
            tree.write_all(f"/sys/class/devfreq/soc:{engine}{generation.separator}devfreq", files)
        # What must not be opened.
        tree.write("/sys/class/misc/apusys/log/ulog", 0)
        tree.write("/sys/class/misc/apusys/sched/reserv_time_remain", 0)
        tree.write("/sys/kernel/debug/apusys/power", b"")
        tree.write("/sys/kernel/debug/clk/clk_summary", b"")

    def run(self, process: Process, seconds: float, period: float, delay: float = 0) -> None:
        if NODE not in process.nodes:
            process.hold(NODE)
        self.models.append(Model(process, seconds, period, self.now + delay))

    def _log(self, time: float, pid: int, count: int, done: bool) -> None:
        address = 0xFFFFFF80C1230000 + 0x400 * (pid % 256)
        verb = "done" if done else "start"
        if self.layout == "A":
            payloads = [
                f"{verb},pid={pid + 2},tgid={pid},uid=0x55a0001000,kid={address:#x},"
                f"rvid={address + 8:#x},num_subcmds=1,num_cmdbufs=3,priority=16,softlimit=0,"
                "pwr_dtime=0,sc_rets=0x0"
            ]
        else:
            ids = f"inf_id={1 << 60 | pid << 32 | count:#x}"
            payloads = [f"{verb},pid={pid + 2},{ids},rvid={address:#x}"]
            if done:
                payloads.append(f"deque,{ids},rvid={address:#x},sc_rets=0x0,c_ret=0x0")
            else:
                payloads.insert(0, f"enque,pid={pid + 2},{ids},tgid={pid},rvid=0x0,num_subcmds=1")
        self.ring.extend(f"[{time:12.6f}] {pid % 65536}:{text}\n" for text in payloads)

    def _pass(self, until: float) -> None:
        if any(model.running for model in self.models):
            self.busy_seconds += until - self.now
            self.powered_until = max(self.powered_until, until + self.generation.hold_off)
        self.awake_seconds += max(min(until, self.powered_until) - self.now, 0)
        if self.now < self.powered_until <= until:
            self.interrupts += 1  # The firmware asks the host to cut the power.
        self.now = until

    def _wake_for_new_holders(self, living: list[Process]) -> None:
        holders = {process.pid for process in living if NODE in process.nodes}
        if opened := holders - self._holders:
            self.interrupts += OPEN_INTERRUPTS * len(opened)
            until = self.now + OPEN_SECONDS + self.generation.hold_off
            self.powered_until = max(self.powered_until, until)
        self._holders = holders

    def advance(self, uptime: float, living: list[Process]) -> None:
        self._wake_for_new_holders(living)
        self.models = [m for m in self.models if m.running or m.process in living]
        while (model := min(self.models, key=lambda m: m.next_event, default=None)) is not None:
            if model.next_event > uptime:
                break
            self._pass(model.next_event)
            self._log(self.now, model.process.pid, model.count, done=model.running)
            if model.running:
                self.interrupts += 1
                model.next_start += model.period
                model.count += 1
            model.running = not model.running
            if model.process not in living:
                self.models.remove(model)  # Its last command has outlived it.
        self._pass(uptime)
        if self.layout:
            self.tree.write("/proc/aputag/mdw", "".join(self.ring).encode())
        awake = int((40 + self.awake_seconds) * 1000)
        files: dict[str, object] = {
            "control": "auto",
            "runtime_status": "active" if uptime < self.powered_until else "suspended",
            "runtime_active_time": awake,
            "runtime_suspended_time": int(uptime * 1000) - awake,
        }
        self.tree.write_all(f"{self._device}/power", files)
