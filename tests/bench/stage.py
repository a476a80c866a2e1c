"""The programs that are measured, and the load on them. It needs a mount and a pid namespace."""

import ctypes
import re
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from ..simulator.device import MIB, Client
from ..simulator.machines import laptop

SCRAPE_SECONDS = 15
NODE = "/dev/dri/renderD128"


@dataclass
class Program:
    pid: int
    address: str = ""

    def cpu_seconds(self) -> float:
        clock = ctypes.c_int()
        assert ctypes.CDLL(None).clock_getcpuclockid(self.pid, ctypes.byref(clock)) == 0
        return time.clock_gettime(clock.value)

    def megabytes(self) -> float:
        """Resident."""
        return int(Path(f"/proc/{self.pid}/statm").read_text().split()[1]) * 4096 / 1e6

    def get(self, path: str = "/metrics", gzip: bool = False) -> bytes:
        headers = {"Accept-Encoding": "gzip"} if gzip else {}
        request = Request(f"http://{self.address}{path}", headers=headers)
        with build_opener(ProxyHandler({})).open(request, timeout=30) as answer:
            return bytes(answer.read())


class Stage(ExitStack):
    def __init__(self, folder: Path, tools: Path) -> None:
        super().__init__()
        self.folder = folder
        self.tools = tools
        self.root = folder / "root"
        self.sample_files: list[Path] = []  # What one sample has to read.

    def start(self, *command: object, **options: Any) -> "subprocess.Popen[str]":
        words = [str(word) for word in command]
        process = self.enter_context(
            subprocess.Popen(words, text=True, start_new_session=True, **options)
        )
        self.callback(ctypes.CDLL(None).killpg, process.pid, 9)
        return process

    def serve(self, binary: Path, *flags: object) -> Program:
        process = self.start(
            binary,
            "serve",
            "--listen=127.0.0.1:0",
            f"--rootfs={self.root}",
            *flags,
            stderr=subprocess.PIPE,
        )
        assert process.stderr and (found := re.search(r"//(\S+)/", process.stderr.readline()))
        return Program(process.pid, found[1])

    def node_exporter(self) -> Program:
        log = self.enter_context((self.folder / "node.log").open("w+"))
        process = self.start(
            "prometheus-node-exporter", "--web.listen-address=127.0.0.1:0", stderr=log
        )
        time.sleep(2)
        assert (found := re.search(r"address=(\S+)", Path(log.name).read_text()))
        return Program(process.pid, found[1])

    def crowd(
        self,
        processes: int,
        descriptors: int,
        starts: int = 2,
        life_ms: int = 200,
        under: Sequence[object] = (),
        **options: Any,
    ) -> "subprocess.Popen[str]":
        """`starts` is the number of new processes a second. `under` is a command that runs them."""
        command = [*under, self.tools / "crowd", processes, descriptors, starts, life_ms]
        process = self.start(*command, stdout=subprocess.PIPE, **options)
        assert process.stdout and process.stdout.readline() == "ready\n"
        return process

    def laptop(self, clients: int) -> None:
        """The simulated 155H's /sys, which stands still, beside the real /proc."""
        machine = self.machine = laptop(self.root)
        machine.advance(1)
        self.gpu = machine.devices[0]
        self.gpu.tree.write(f"{self.gpu.folder}/power/control", "on")  # So that it is always read.
        machine.tree.remove("/proc")
        machine.tree.link("/proc", "/proc")
        patterns = ["scaling_cur_freq", "temp1_input", "energy_uj", "rps_act_freq_mhz", "telem"]
        patterns += ["rc6_residency_ms", "throttle_reason_*", "runtime_status", "npu_*"]
        self.sample_files += [f for name in patterns for f in (self.root / "sys").rglob(name)]
        self.sample_files += [Path("/proc/stat"), Path("/proc/meminfo")]
        self.sample_files += Path("/proc/pressure").glob("[cim][poe]*")
        for _ in range(clients):
            self.add_client()

    def add_client(self) -> None:
        """A process that holds the GPU, and wakes twice a second."""
        command = f"exec perl -e 'select(undef, undef, undef, 0.5) while 1' 3<{NODE}"
        pid = self.start("sh", "-c", command).pid
        self.sample_files += [self.make_client(pid), Path(f"/proc/{pid}/stat")]
        self.count_open()

    def count_open(self) -> None:
        """Raises the reference count of the driver's module, as the kernel does in open()."""
        self.gpu.clients.append(Client(self.gpu, {}, 0))
        self.machine.count_module_references()

    def make_client(self, pid: int) -> Path:
        """Covers a real process's fdinfo with that of a client of the GPU on descriptor 3."""
        client = Client(self.gpu, {"compute": 0.1}, 100 * MIB)
        cover = self.folder / f"fdinfo-{pid}"
        cover.mkdir()
        (cover / "3").write_text(
            "".join(f"{k}:\t{v}\n" for k, v in self.gpu.fdinfo(client).items())
        )
        subprocess.run(["mount", "--bind", cover, f"/proc/{pid}/fdinfo"], check=True)
        return Path(f"/proc/{pid}/fdinfo/3")


def cpu_per_minute(
    programs: dict[str, Program], minutes: float, warm_up: bool = True
) -> dict[str, float]:
    """In milliseconds. The warm-up is a first round that is not counted. Servers are scraped."""
    rounds = max(round(60 * minutes / SCRAPE_SECONDS), 1)

    def scrape(times: int) -> None:
        for _ in range(times):
            due = time.monotonic() + SCRAPE_SECONDS
            for program in programs.values():
                if program.address:
                    program.get(gzip=True)
            time.sleep(max(due - time.monotonic(), 0))

    if warm_up:
        time.sleep(1)
        scrape(1)
    before = {name: program.cpu_seconds() for name, program in programs.items()}
    scrape(rounds)
    scale = 1000 * 60 / (rounds * SCRAPE_SECONDS)
    return {n: (p.cpu_seconds() - before[n]) * scale for n, p in programs.items()}


def seconds_until(happened: Callable[[], bool]) -> float:
    start = time.monotonic()
    while not happened():
        assert time.monotonic() - start < 60, "it did not happen in a minute"
        time.sleep(0.5)
    return time.monotonic() - start
