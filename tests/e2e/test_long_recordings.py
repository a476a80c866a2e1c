"""Gzipped recordings, and a replay that seeks."""

import gzip
import json
import re
import resource
import signal
import subprocess
import zlib
from datetime import datetime, timedelta

import pytest

from .conftest import CHECKOUT
from .programs import PATIENCE_SECONDS, eventually, start
from .terminal import Terminal

VERSION_1 = CHECKOUT / "tests/recordings/version-1.jsonl"


def lines_a_minute_apart(count):
    line = VERSION_1.read_text().splitlines(keepends=True)[0]
    times = (datetime(2026, 1, 1) + timedelta(minutes=n) for n in range(count))
    return [re.sub(r'"time":"[^"]*"', f'"time":"{t.isoformat()}Z"', line) for t in times]


def zcat(file):
    return subprocess.run(["gzip", "-dc", file], capture_output=True, encoding="utf-8")


@pytest.fixture
def terminal(accelstat, tmp_path, cleanup):
    return Terminal(tmp_path, cleanup, accelstat.environment | {"TZ": "UTC"})


@pytest.mark.parametrize("machine, count", [("155h", 20), ("trn2", 4)])
def test_gzip_takes_a_tenth_or_less(accelstat, simulate, root, tmp_path, machine, count):
    variables = simulate(machine).variables
    file = tmp_path / "run.jsonl.gz"
    flags = ["--rootfs", root, "--interval=100ms", f"--count={count}"]
    accelstat.output("record", *flags, file, variables=variables)
    text = gzip.decompress(file.read_bytes()).decode()
    assert len(text.splitlines()) == count
    assert file.stat().st_size <= len(text) / 10
    assert accelstat.output("--replay", file, "--format=json") == text


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_every_reader_opens_a_stopped_recording(accelstat, tmp_path, cleanup, stop):
    file, plain = tmp_path / "run.gz", tmp_path / "run.jsonl"
    command = [accelstat.binary, "record", "--probes=host", "--interval=100ms", file]
    process = start(cleanup, command, stderr=subprocess.DEVNULL)
    eventually(lambda: zcat(file).stdout.count("\n") >= 3)
    process.send_signal(stop)
    process.wait(timeout=PATIENCE_SECONDS)

    unpacked = zcat(file)
    assert unpacked.stdout.count("\n") >= 3
    assert (unpacked.returncode == 0) == (stop == signal.SIGINT)
    plain.write_text(unpacked.stdout)
    assert accelstat.output("--replay", file, "--format=json") == unpacked.stdout
    assert accelstat.output("report", file) == accelstat.output("report", plain)
    accelstat.output("diff", file, plain)


def test_full_disk_leaves_a_file_that_opens(accelstat, tmp_path):
    file = tmp_path / "run.gz"
    result = accelstat.run(
        *("record", "--probes=host", "--interval=100ms", file),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
    )
    saved = len(accelstat.output("--replay", file, "--format=json").splitlines())
    assert result.returncode == 1 and f"The {saved} snapshots before" in result.stderr


def test_a_cut_is_reported_and_damage_is_an_error(accelstat, tmp_path):
    first, second = (line.encode() for line in lines_a_minute_apart(2))
    packer = zlib.compressobj(wbits=31)
    whole = packer.compress(first) + packer.flush(zlib.Z_SYNC_FLUSH)
    (tmp_path / "cut").write_bytes(whole + (packer.compress(second) + packer.flush())[:20])
    (tmp_path / "damaged").write_bytes(whole + b"\xff" * 20)
    (tmp_path / "power-cut").write_bytes(whole + bytes(4096))
    for name, status, message in [
        ("power-cut", 0, "skipped line 2 of .*: the gzip data is cut off"),
        ("cut", 0, "skipped line 2 of .*: the gzip data is cut off"),
        ("damaged", 1, "cannot read .*: the gzip data is damaged"),
    ]:
        result = accelstat.run("--replay", tmp_path / name, "--format=json")
        assert json.loads(result.stdout)["time"].startswith("2026-01-01T00:00:00")
        assert result.returncode == status and re.search(message, result.stderr)
        assert re.search(message, " ".join(accelstat.output("report", tmp_path / name).split()))


def test_zero_padding_after_a_whole_file_is_ignored(accelstat, tmp_path):
    packed = gzip.compress("".join(lines_a_minute_apart(2)).encode())
    (tmp_path / "padded").write_bytes(packed + bytes(1 << 20))
    result = accelstat.run("--replay", tmp_path / "padded", "--format=json")
    assert (result.returncode, result.stdout.count("\n"), result.stderr) == (0, 2, "")
    (tmp_path / "hole").write_bytes(packed + bytes(1 << 20) + packed)
    result = accelstat.run("--replay", tmp_path / "hole", "--format=json")
    assert result.returncode == 1 and "the gzip data is damaged" in result.stderr


def test_replay_seeks_changes_speed_and_follows_a_growing_file(accelstat, terminal, tmp_path):
    lines = [line.encode() for line in lines_a_minute_apart(182)]
    file = tmp_path / "r.gz"
    file.write_bytes(gzip.compress(b"".join(lines[:-1]), 1))
    terminal.start(accelstat.binary, "top", "--replay=r.gz")
    terminal.wait("REPLAY")
    terminal.press("Space", "g")
    terminal.wait(r"PAUSED 1 (.|\n)* 1x 0:00:00/3:00:00$")
    moves = [("}", 60), ("]", 70), (">", 71), ("Right", 72), ("n", 73), ("b", 72), ("Left", 71)]
    for key, minutes in [*moves, ("<", 70), ("[", 60), ("{", 0)]:
        terminal.press(key)
        time = f"{minutes // 60}:{minutes % 60:02}:00"
        terminal.wait(rf"PAUSED {minutes + 1}  2026-01-01 0{time}(.|\n)* {time}/3:00:00$")

    terminal.press("-")
    terminal.wait(r" 0\.5x ")
    # At the recorded speed, the end would take six minutes.
    terminal.press(*"+" * 12, "Space")
    terminal.wait(r"END 181 (.|\n)* 256x 3:00:00/3:00:00$")
    with file.open("ab") as growing:
        growing.write(gzip.compress(lines[-1]))
    terminal.wait(r"END 182 ", absent="skipped")


def test_a_pipe_plays_without_seeking(accelstat, terminal, tmp_path):
    (tmp_path / "r.gz").write_bytes(gzip.compress(lines_a_minute_apart(1)[0].encode()))
    terminal.enter(f"'{accelstat.binary}' top --replay=<(cat r.gz)")
    assert "seek" not in terminal.wait(r"END 1 (.|\n)*Space pause")
