"""`record`, and reading recordings and other machines."""

import json
import re
import resource
import signal
import socket
import subprocess

import pytest

from .browser import behind_prefix, serve_function
from .conftest import CHECKOUT
from .programs import PATIENCE_SECONDS, eventually, free_port, start

VERSION_1 = CHECKOUT / "tests/recordings/version-1.jsonl"


def within(part, whole):
    """Returns whether `whole` contains `part`. A later release may add fields."""
    if isinstance(part, dict):
        return all(key in whole and within(value, whole[key]) for key, value in part.items())
    if isinstance(part, list):
        return len(part) == len(whole) and all(map(within, part, whole))
    return part == whole


def test_version_1_loads_without_losing_fields(accelstat):
    lines = VERSION_1.read_text().splitlines()
    again = accelstat.output("show", "--replay", VERSION_1, "--format=json").splitlines()
    assert len(again) == len(lines) > 1
    assert all(within(json.loads(a), json.loads(b)) for a, b in zip(lines, again))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_each_line_is_flushed_and_replays_unchanged(
    accelstat, simulate, root, tmp_path, cleanup, stop
):
    simulate("genio-720")
    file = tmp_path / "run.jsonl"
    command = [accelstat.binary, "record", "--rootfs", root, "--interval=100ms", file]
    process = start(cleanup, command, stderr=subprocess.DEVNULL)
    eventually(lambda: file.exists() and file.read_text().count("\n") >= 3)
    process.send_signal(stop)
    assert process.wait(timeout=PATIENCE_SECONDS) == (0 if stop == signal.SIGINT else -stop)
    assert accelstat.output("--replay", file, "--format=json") == file.read_text()


def test_file_is_overwritten_only_when_asked(accelstat, tmp_path):
    file = tmp_path / "run.jsonl"
    file.write_text("precious" * 1000)
    command = ["record", "--probes=host", "--count=2", "--interval=100ms", file]
    result = accelstat.run(*command)
    assert (result.returncode, file.read_text()) == (1, "precious" * 1000)
    assert "--overwrite" in result.stderr
    accelstat.output(*command, "--overwrite")
    assert len([json.loads(line) for line in file.read_text().splitlines()]) == 2


def test_full_disk_keeps_the_whole_lines(accelstat, tmp_path):
    file = tmp_path / "run.jsonl"
    result = accelstat.run(
        *("record", "--probes=host", "--count=50", "--interval=100ms", file),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000)),
    )
    saved = len([json.loads(line) for line in file.read_text().splitlines()])
    assert result.returncode == 1
    assert re.fullmatch(
        f"accelstat: cannot write .*: file too large. The {saved} snapshots .*\n", result.stderr
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\n\n").rstrip().encode("utf-16"),
        lambda text: text.replace('"devices":', '"of_a_later_release":[{}],"devices":').encode(),
    ],
)
def test_line_endings_encodings_and_unknown_fields_change_nothing(accelstat, tmp_path, change):
    (tmp_path / "r").write_bytes(change(VERSION_1.read_text()))
    assert accelstat.output("--replay", tmp_path / "r") == accelstat.output("--replay", VERSION_1)


def test_only_damaged_lines_are_skipped(accelstat, tmp_path):
    first, second = VERSION_1.read_text().splitlines()[:2]
    wrong = first.replace('"engines":[', '"engines":[7,', 1)
    wrong += "\n" + first.replace('"power_watts":', '"power_watts":-', 1)
    (tmp_path / "r").write_text(f"{first}\n{wrong}\n{second}\n{first[:200]}")
    result = accelstat.run("--replay", tmp_path / "r", "--format=json")
    assert (result.returncode, len(result.stdout.splitlines())) == (0, 2)
    assert re.fullmatch(
        "accelstat: skipped line 2 of .* and 2 more: the field 'engines' .*\n", result.stderr
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (b'{"version":1,"time":"20', "the snapshot is cut off"),
        (b'{"version":2,"time":"","accelstat_version":"9"}\n', "needs a newer accelstat"),
        (b'{"version":1}\n[1]\n\xff\x00', "not an accelstat snapshot"),
        (b'{\n  "version": 1\n}', "jq -c"),
        (b"\x1f\x8b\x08", "gunzip"),
        (None, "is a directory"),
    ],
)
def test_invalid_recording_gives_a_one_line_error(accelstat, tmp_path, content, cause):
    if content is not None:
        (tmp_path / "r").write_bytes(content)
    result = accelstat.run("top", "--replay", tmp_path / ("" if content is None else "r"))
    assert result.returncode == 1
    assert re.fullmatch(f"accelstat: .*{cause}.*\n", result.stderr)


def test_escape_codes_in_a_recording_show_as_text(accelstat, tmp_path):
    (tmp_path / "r").write_text(VERSION_1.read_text().replace("gnome-shell", "\\u001b[2J"))
    text = accelstat.output("--replay", tmp_path / "r")
    assert "\\x1b[2J" in text and "\x1b" not in text


def test_stalled_response_times_out(accelstat, cleanup):
    listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    command = [accelstat.binary, f"--url=127.0.0.1:{listener.getsockname()[1]}"]
    process = start(cleanup, command, stderr=subprocess.PIPE, text=True)
    connection = cleanup.enter_context(listener.accept()[0])
    connection.send(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{")
    assert "has not answered" in process.communicate(timeout=PATIENCE_SECONDS)[1]


def test_snapshot_that_a_server_repeats_is_taken_once(accelstat, cleanup):
    first, second = VERSION_1.read_bytes().splitlines()[:2]
    answers = [second.replace(b'"time":"2', b'"time":"3'), first, first, first]
    address = serve_function(cleanup, lambda _: (200, "application/json", answers.pop()))
    text = accelstat.output("record", f"--url={address}", "--interval=100ms", "--count=2", "-")
    assert len(set(text.splitlines())) == 2


def test_url_may_have_a_prefix_and_a_route(accelstat, cleanup):
    address = behind_prefix(cleanup, accelstat.serve("--probes=host").address, "/a")
    assert accelstat.snapshot(f"--url=http://{address}/metrics")["host"]["cpus"] > 0


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((200, "text/html", b"<html>router</html>"), "not an accelstat snapshot"),
        ((404, "text/plain", b""), "status 404"),
        (None, "connection refused"),
    ],
)
def test_url_of_another_service_gives_a_one_line_error(accelstat, cleanup, answer, cause):
    address = serve_function(cleanup, lambda _: answer) if answer else f"127.0.0.1:{free_port()}"
    result = accelstat.run("top", f"--url={address}")
    assert result.returncode == 1
    assert re.fullmatch(
        f"accelstat: cannot read http://{address}/api/snapshot: .*{cause}\n", result.stderr
    )
