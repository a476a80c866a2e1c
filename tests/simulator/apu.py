"""MediaTek's APU and its command log. Synthetic: written from the driver's format strings."""

from collections import deque
from dataclasses import dataclass

from .process import Process
from .tree import Tree

PLATFORM = "/sys/bus/platform/devices"
POWER_OFF_DELAY = 0.004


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
    def __init__(self, tree: Tree, layout: str | None, uptime: float) -> None:
        """`layout` is A or C, or None for a kernel without the log."""
        self.tree = tree
        self.layout = layout
        self.now = uptime
        self.models: list[Model] = []
        self.ring: deque[str] = deque(maxlen=6000 if layout == "C" else 3000)
        self.busy_seconds = 0.0  # The true total.
        self.awake_seconds = 0.0
        self.last_done = 0.0
        tree.write("/dev/apusys", b"")
        for queue in ("dla", "dsp", "dma"):
            tree.write(f"/sys/class/misc/apusys/queue/{queue}_task_num", 0)
        for engine, steps in (("mdla", (250, 900)), ("vpu", (190, 832))):
            hertz = [str(megahertz * 10**6) for megahertz in steps]
            files: dict[str, object] = {
                "available_frequencies": " ".join(hertz),
                "cur_freq": hertz[-1],
            }
            tree.write_all(f"/sys/class/devfreq/soc:{engine}_devfreq", files)
        # What must not be opened.
        tree.write("/sys/class/misc/apusys/log/ulog", 0)
        tree.write("/sys/class/misc/apusys/sched/reserv_time_remain", 0)
        tree.write("/sys/kernel/debug/apusys/power", b"")
        tree.write("/sys/kernel/debug/clk/clk_summary", b"")

    def run(self, process: Process, seconds: float, period: float, delay: float = 0) -> None:
        process.hold("/dev/apusys")
        self.models.append(Model(process, seconds, period, self.now + delay))

    def _log(self, model: Model) -> None:
        pid = model.process.pid
        address = 0xFFFFFF80C1230000 + 0x400 * (pid % 256)
        verb = "done" if model.running else "start"
        if self.layout == "A":
            payloads = [
                f"{verb},pid={pid + 2},tgid={pid},uid=0x55a0001000,kid={address:#x},"
                f"rvid={address + 8:#x},num_subcmds=1,num_cmdbufs=3,priority=16,softlimit=0,"
                "pwr_dtime=0,sc_rets=0x0"
            ]
        else:
            ids = f"inf_id={1 << 60 | pid << 32 | model.count:#x}"
            payloads = [f"{verb},pid={pid + 2},{ids},rvid={address:#x}"]
            if model.running:
                payloads.append(f"deque,{ids},rvid={address:#x},sc_rets=0x0,c_ret=0x0")
            else:
                payloads.insert(0, f"enque,pid={pid + 2},{ids},tgid={pid},rvid=0x0,num_subcmds=1")
        self.ring.extend(f"[{self.now:12.6f}] {pid % 65536}:{text}\n" for text in payloads)

    def _pass(self, until: float) -> None:
        if any(model.running for model in self.models):
            self.busy_seconds += until - self.now
            self.last_done = until
        self.awake_seconds += max(min(until, self.last_done + POWER_OFF_DELAY) - self.now, 0)
        self.now = until

    def advance(self, uptime: float, living: list[Process]) -> None:
        self.models = [m for m in self.models if m.running or m.process in living]
        while (model := min(self.models, key=lambda m: m.next_event, default=None)) is not None:
            if model.next_event > uptime:
                break
            self._pass(model.next_event)
            self._log(model)
            if model.running:
                model.next_start += model.period
                model.count += 1
            model.running = not model.running
        self._pass(uptime)
        if self.layout:
            self.tree.write("/proc/aputag/mdw", "".join(self.ring).encode())
        awake = int((40 + self.awake_seconds) * 1000)
        files: dict[str, object] = {
            "control": "auto",
            "runtime_status": "active"
            if uptime < self.last_done + POWER_OFF_DELAY
            else "suspended",
            "runtime_active_time": awake,
            "runtime_suspended_time": int(uptime * 1000) - awake,
        }
        self.tree.write_all(f"{PLATFORM}/190f0000.apu_top_3/power", files)
