import csv
import io
import json
import re
import socket

import pytest


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["frobnicate"], "frobnicate"),
        (["show", "extra"], "extra"),
        (["--colour"], "--colour"),
        (["--flagfile=/etc/passwd"], "--flagfile"),
        (["show", "--listen=:1"], "--listen"),
        (["--interval=fast"], "fast"),
        (["--interval=5"], "--interval"),
        (["--interval=99ms"], "100ms"),
        (["--interval=inf"], "inf"),
        (["--interval"], "--interval"),
        (["--count=-1"], "--count"),
        (["--format=xml"], "xml"),
        (["--format=csv", "--fields=device,colour"], "colour"),
        (["--format=json", "--fields=device"], "--fields"),
        (["--probes=cuda"], "cuda"),
        (["--intrusive=everything"], "everything"),
        (["record"], "FILE"),
        (["record", "a", "b"], "'b'"),
        (["top", "run.jsonl"], "--replay"),
        (["top", "--url=ftp://board"], "http://"),
        (["top", "--url=board", "--replay=r"], "only one"),
        (["--watch=pod:"], "pod:"),
        (["doctor", "--rootfs=/no/such\nplace"], "/no/such"),
        (["serve", "--listen=10137"], "--listen"),
    ],
)
def test_usage_error_is_one_line_that_names_the_argument(accelstat, arguments, named):
    result = accelstat.run(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert len(result.stderr.splitlines()) == 1
    assert named in result.stderr


def test_port_in_use_is_a_failure(accelstat):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        result = accelstat.run("serve", "--listen", address)
    assert result.returncode == 1
    assert re.fullmatch(f"accelstat: .*{address}: address already in use.*\n", result.stderr)


@pytest.mark.linux
def test_full_disk_is_a_failure(accelstat):
    with open("/dev/full", "w") as full:
        result = accelstat.run("--interval=100ms", stdout=full)
    assert result.returncode == 1
    assert "No space left" in result.stderr


def test_help_is_per_command_and_fits_a_screen(accelstat):
    assert re.fullmatch(r"accelstat \d+\.\d+\.\d+\n", accelstat.output("--version"))
    assert "doctor" in accelstat.output("--help")
    for command in ("show", "serve", "top", "record", "doctor"):
        text = accelstat.output(command, "--help")
        assert ("--listen" in text) == (command == "serve")
        assert f"Examples:\n  accelstat{'' if command == 'show' else ' ' + command}" in text
        assert max(map(len, text.splitlines())) <= 80


def test_variables_set_flags_and_dashes_match_underscores(accelstat):
    variables = {"ACCELSTAT_FORMAT": "json", "ACCELSTAT_INTERVAL": "never", "ACCELSTAT_LISTEN": "x"}
    text = accelstat.output("--interval", "100ms", "--max-process-groups=5", variables=variables)
    assert json.loads(text)["version"] == 1
    assert "ACCELSTAT_INTERVAL" in accelstat.run(variables=variables).stderr


def test_machine_without_accelerator_says_so_and_shows_the_host(accelstat):
    text = accelstat.output("--probes=host", "--interval=200ms")
    assert text.startswith("No accelerator found")
    assert re.search(r"^CPU [\d.]+% of \d+.*DRAM [\d.]+/[\d.]+ .iB", text, re.MULTILINE | re.DOTALL)


def test_empty_root_is_explained(accelstat, root):
    assert "Failing: host probe" in accelstat.output("--rootfs", root, "--interval=100ms")
    assert "Mount /proc" in accelstat.output("doctor", "--rootfs", root)


def test_count_repeats_with_one_header(accelstat, simulate, root):
    simulate("155h")
    common = ("--rootfs", root, "--count=3", "--interval=100ms")
    rows = list(
        csv.DictReader(io.StringIO(accelstat.output(*common, "--fields=device,utilization_ratio")))
    )
    assert [row["device"] for row in rows] == ["gpu0", "npu0"] * 3
    assert all(float(row["utilization_ratio"]) >= 0 for row in rows)
    times = [
        json.loads(line)["time"] for line in accelstat.output(*common, "--format=json").splitlines()
    ]
    assert len(set(times)) == 3
