"""Process names are escaped in every output format."""

import csv
import io
import os
import shutil

import pytest

from .programs import Metrics, assert_promtool_accepts, eventually, start

NAMES = [
    'a"b\\',
    "two\nlines",
    "\x1b[2J\x07",
    "=1+1",
    os.fsdecode(b"\xff"),
    os.fsdecode(b"\xfe"),
    "a,b) S (",
    "模型",
]
SHOWN = {'a"b\\', "two\\x0alines", "\\x1b[2J\\x07", "=1+1", "\\xff", "\\xfe", "a,b) S (", "模型"}


def test_hostile_names_in_every_format(accelstat, simulate, root):
    machine = simulate("155h")
    for name in NAMES:
        with machine.starting(name) as process:
            process.open(machine.devices[0], 4096, render=0.01)

    def show(form):
        return accelstat.output("--rootfs", root, "--interval=100ms", f"--format={form}")

    text = show("prometheus")
    assert_promtool_accepts(text)
    assert {s.labels["process"] for s in Metrics(text).find("accel_process_attached")} >= SHOWN
    assert {p["process"] for p in accelstat.snapshot("--rootfs", root)["processes"]} >= SHOWN
    cells = {row["process"] for row in csv.DictReader(io.StringIO(show("csv")))}
    assert cells >= SHOWN - {"=1+1"} | {"'=1+1"}
    table = show("table")
    assert all(name in table for name in SHOWN)
    assert table.replace("\n", "").isprintable()


@pytest.mark.linux
def test_real_process_with_a_hostile_name_is_watched(accelstat, cleanup, tmp_path):
    server = accelstat.serve("--watch=zz*", "--pid_label", "--interval=200ms")
    program = tmp_path / os.fsdecode(b'zz"\n\xff')
    shutil.copy("/bin/sh", program)
    process = start(cleanup, [program, "-c", "while :; do :; done"])
    labels = {"process": 'zz"\\x0a\\xff', "pid": str(process.pid), "mode": "user"}
    server.until("accel_process_cpu_seconds_total", **labels)
    eventually(lambda: server.metrics().value("accel_process_cpu_seconds_total", **labels) > 0.2)


def test_process_arguments_are_not_shown(accelstat, simulate, root):
    simulate("155h")
    text = accelstat.output("--rootfs", root, "--interval=100ms", "--format=json")
    assert '"script":"chat.py"' in text
    assert "secret" not in text and "/home/user" not in text
