"""Each case prints its figures, and their ratios to a peer in the same run."""

import json
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from ..simulator.machines import trn2
from .stage import NODE, SCRAPE_SECONDS, Program, Stage, cpu_per_minute, seconds_until


@dataclass
class Settings:
    binary: Path
    static: Path | None
    minutes: float


def compare(what: str, ours: float, peer: str, theirs: float, target: str = "") -> None:
    aim = f" (target: {target})" if target else ""
    print(f"  {what}: {ours:.4g}; {peer}: {theirs:.4g}; ratio {ours / theirs:.3g}{aim}", flush=True)


def check_clients(server: Program, count: int) -> None:
    found = len(json.loads(server.get("/api/snapshot"))["processes"])
    assert found == count, f"it follows {found} processes, not {count}"


def laptop(stage: Stage, settings: Settings) -> None:
    """155H, 500 processes, 10 GPU clients, scraped every 15 s"""
    stage.laptop(clients=10)
    stage.crowd(485, 22)
    programs = {
        "default": stage.serve(settings.binary),
        "node_exporter": stage.node_exporter(),
        "floor": Program(stage.start(stage.tools / "floor", *stage.sample_files).pid),
    }
    if settings.static:
        programs["static"] = stage.serve(settings.static)
    cpu = cpu_per_minute(programs, settings.minutes)
    check_clients(programs["default"], 10)
    compare("CPU ms/min", cpu["default"], "node_exporter", cpu["node_exporter"], "1")
    compare("CPU ms/min", cpu["default"], "floor", cpu["floor"], "1.5")
    theirs = programs["node_exporter"].megabytes()
    for build, target in (("default", "0.55"), ("static", "0.4")):
        if build in programs:
            compare(f"MB, {build}", programs[build].megabytes(), "node_exporter", theirs, target)


def _seconds_until_clients(server: Program, count: int) -> float:
    return seconds_until(lambda: len(json.loads(server.get("/api/snapshot"))["processes"]) == count)


def _starts(stage: Stage, settings: Settings, per_second: int, target: str) -> None:
    stage.laptop(clients=0)
    stage.crowd(495, 20, starts=per_second, life_ms=500)
    server = stage.serve(settings.binary)
    cpu = cpu_per_minute({"ours": server, "peer": stage.node_exporter()}, settings.minutes / 2)
    compare("CPU ms/min", cpu["ours"], "node_exporter", cpu["peer"], target)
    stage.add_client()
    print(f"  a new process's client is found in {_seconds_until_clients(server, 1):.1f} s")

    stage.machine.tree.remove("/sys/module")
    built_in = cpu_per_minute({"ours": server}, SCRAPE_SECONDS / 60, warm_up=False)["ours"]
    compare("CPU ms/min with a built-in driver", built_in, "node_exporter", cpu["peer"])


def starts10(stage: Stage, settings: Settings) -> None:
    """155H without clients, 500 processes, and 10 new ones a second that live for 0.5 s"""
    _starts(stage, settings, 10, target="1")


def starts100(stage: Stage, settings: Settings) -> None:
    """The same with 100 new processes a second"""
    _starts(stage, settings, 100, target="3")


def children(stage: Stage, settings: Settings) -> None:
    """run, at ten samples a second, on a command with 1,000 living children"""
    stage.laptop(clients=0)
    report = stage.folder / "report.json"
    flags = [f"--rootfs={stage.root}", "--baseline=0", "--format=json", f"--output={report}"]
    command = [settings.binary, "run", *flags, "--"]
    process = stage.crowd(1000, 20, under=command, stderr=subprocess.DEVNULL)
    time.sleep(2)
    cpu = cpu_per_minute({"run": Program(process.pid)}, SCRAPE_SECONDS / 60, warm_up=False)
    process.terminate()
    process.wait()
    seen = re.search(r"(\d+) of the command's processes were left", report.read_text())
    assert seen and int(seen[1]) >= 1000, "run did not follow all the children"
    compare("CPU ms/min", cpu["run"], "one core", 60_000, "0.1")


def _wrk(server: Program) -> tuple[float, float]:
    """Requests a second, and the 99th percentile in milliseconds."""
    command = "wrk -t1 -c8 -d10s --latency --timeout 10s".split()
    text = subprocess.check_output([*command, f"http://{server.address}/metrics"], text=True)
    assert "Non-2xx" not in text, text
    rate, p99 = re.search(r"Requests/sec: +(\S+)", text), re.search(r"99% +([\d.]+)(\w+)", text)
    assert rate and p99
    return float(rate[1]), float(p99[1]) * {"us": 1e-3, "ms": 1, "s": 1e3}[p99[2]]


def scrapes(stage: Stage, settings: Settings) -> None:
    """/metrics under wrk, 8 connections for 10 s"""
    stage.laptop(clients=10)
    stage.crowd(485, 22)
    server, peer = stage.serve(settings.binary), stage.node_exporter()
    ours, theirs = _wrk(server), _wrk(peer)
    compare("requests/s", ours[0], "node_exporter", theirs[0], "20 or more")
    compare("p99 ms", ours[1], "node_exporter", theirs[1], "0.1")


def many(stage: Stage, settings: Settings) -> None:
    """10,000 processes with 100,000 descriptors"""
    stage.laptop(clients=10)
    stage.crowd(10_000, 10)
    script = f"read go; exec 3<{NODE}; read end"
    late = [stage.start("sh", "-c", script, stdin=subprocess.PIPE) for _ in range(2)]
    for process in late:
        stage.make_client(process.pid)
    server = stage.serve(settings.binary)
    scan = Program(stage.start(stage.tools / "floor").pid)
    cpu = cpu_per_minute({"ours": server, "scan": scan}, settings.minutes)
    # It rests for a second after each scan, so it makes fewer than sixty a minute.
    per_scan = cpu["scan"] / (60_000 - cpu["scan"]) * 1000
    compare("CPU ms/min", cpu["ours"], "a full scan each second", 60 * per_scan, "0.01")
    print(f"  MB: {server.megabytes():.3g}")

    # The second opens the device just after the sweep that found the first, and so waits longest.
    for count, process in enumerate(late, start=11):
        print("go", file=process.stdin, flush=True)
        stage.count_open()
        seconds = _seconds_until_clients(server, count)
    print(f"  an old process's client is found in {seconds:.1f} s at worst (target: 15)")
    stage.add_client()
    print(f"  a new process's client is found in {_seconds_until_clients(server, 13):.1f} s")


def _trn2(stage: Stage, settings: Settings, models: int) -> Program:
    root = stage.folder / f"trn2-{models}"
    machine = trn2(root, models)
    machine.advance(0.2)
    monitor = machine.variables["ACCELSTAT_NEURON_MONITOR"]
    return stage.serve(settings.binary, f"--rootfs={root}", f"--neuron_monitor={monitor}")


def neuron(stage: Stage, settings: Settings) -> None:
    """trn2.48xlarge with 640 models and a line each second, and with a tenth of them"""
    servers = {"640": _trn2(stage, settings, 20), "64": _trn2(stage, settings, 2)}
    cpu = cpu_per_minute(servers, settings.minutes)
    for count, server in servers.items():
        processes = json.loads(server.get("/api/snapshot"))["processes"]
        assert sum(len(process["models"]) for process in processes) == int(count)
    compare("CPU ms/min", cpu["640"], "one core", 60_000, "0.01")
    print(f"  MB: {servers['640'].megabytes():.3g} (target: 25)")
    compare("CPU ms/min", cpu["640"], "with 64 models", cpu["64"], "10")
    compare("MB", servers["640"].megabytes(), "with 64 models", servers["64"].megabytes(), "10")


def growth(stage: Stage, settings: Settings) -> None:
    """Ten times the processes and clients: 5,000 and 100 beside 500 and 10"""
    stage.laptop(clients=0)
    figures, so_far = [], 0
    for scale in (1, 10):
        for _ in range(10 * (scale - so_far)):
            stage.add_client()
        stage.crowd(485 * (scale - so_far), 22)
        so_far = scale
        server = stage.serve(settings.binary)
        figures.append((cpu_per_minute({"": server}, settings.minutes)[""], server.megabytes()))
        check_clients(server, 10 * scale)
    compare("CPU ms/min", figures[1][0], "at a tenth", figures[0][0], "10")
    compare("MB", figures[1][1], "at a tenth", figures[0][1], "10")


def top(stage: Stage, settings: Settings) -> None:
    """top beside htop, each once a second in tmux at 120 by 40"""
    stage.laptop(clients=10)
    stage.crowd(485, 22)
    tmux = ["tmux", "-S", str(stage.folder / "tmux")]
    stage.callback(lambda: subprocess.run([*tmux, "kill-server"]))
    commands = {"ours": f"{settings.binary} top --rootfs={stage.root}", "htop": "htop --delay=10"}
    programs = {}
    for name, command in commands.items():
        session = ["new-session", "-dP", "-F#{pane_pid}", "-x120", "-y40", f"exec {command}"]
        variables = os.environ | {"HOME": str(stage.folder), "LANG": "C.UTF-8"}
        programs[name] = Program(int(subprocess.check_output([*tmux, *session], env=variables)))
    cpu = cpu_per_minute(programs, settings.minutes)
    compare("CPU ms/min", cpu["ours"], "htop", cpu["htop"], "under 1")


def _time(*command: object) -> tuple[float, float, str]:
    """Seconds, peak resident megabytes, and the output."""
    start = time.monotonic()
    result = subprocess.run(
        ["time", "-f%M", *map(str, command)], capture_output=True, text=True, check=True
    )
    return time.monotonic() - start, int(result.stderr) * 1024 / 1e6, result.stdout


def _time_report(file: Path, runs: int, settings: Settings) -> None:
    size = file.stat().st_size / 1e6
    seconds, peak, text = _time(settings.binary, "report", "--format=json", file)
    assert json.loads(text)["profile"]["runs"] == runs
    compare("MB/s", size / seconds, "wc -w", size / _time("wc", "-w", file)[0])
    print(f"  (target: 300 MB/s)\n  peak MB: {peak:.3g} (target: 100)")


def profile(stage: Stage, settings: Settings) -> None:
    """A profile of 1 GB: a real one of ONNX Runtime, with its runs repeated"""
    checkout = Path(__file__).parents[2]
    python, model = (
        checkout / ".deps/conda/onnxruntime/bin/python",
        checkout / "tests/e2e/onnx_model.py",
    )
    made = subprocess.check_output([python, model, stage.folder / "ort", "0.5"], text=True)
    lines = [line.rstrip(",") for line in Path(made.strip()).read_text().splitlines()[3:-1]]
    parts = [re.split(r'(?<="ts" :)(\d+)', line) for line in lines]
    file, runs = stage.folder / "large.json", 0
    with file.open("w") as out:
        out.write("[\n")
        for shift in range(0, sys.maxsize, 10**7):
            out.write(",\n".join(f"{a}{int(at) + shift}{b}" for a, at, b in parts))
            runs += sum('"model_run"' in line for line in lines)
            if out.tell() >= 1e9:
                break
            out.write(",\n")
        out.write("\n]\n")
    _time_report(file, runs, settings)


def trace(stage: Stage, settings: Settings) -> None:
    """A trace of 1 GB: a real one of PyTorch, with its runs repeated"""
    checkout = Path(__file__).parents[2]
    python = checkout / ".deps/conda/runtimes/bin/python"
    command = [str(python), "-m", "tests.runtimes.torch_model", str(stage.folder)]
    subprocess.run(command, cwd=checkout, check=True, capture_output=True)
    head, opening, rest = (stage.folder / "trace.json").read_text().partition('"traceEvents": [')
    events, closing, tail = rest.rpartition("\n  ]")
    parts = re.split(r'(?<="ts": )(\d+)', events)
    texts, times = parts[:-1:2], list(map(int, parts[1::2]))
    file, runs = stage.folder / "large.json", 0
    with file.open("w") as out:
        out.write(head + opening)
        for shift in range(0, sys.maxsize, 10**8):
            out.write("".join(f"{text}{at + shift}" for text, at in zip(texts, times)) + parts[-1])
            runs += events.count('"name": "inference"')
            if out.tell() >= 1e9:
                break
            out.write(",")
        out.write(closing + tail)
    _time_report(file, runs, settings)


_ALL = (laptop, starts10, starts100, children, scrapes, many, neuron, growth, top, profile, trace)
CASES = {case.__name__: case for case in _ALL}
