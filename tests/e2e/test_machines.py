"""Several machines in `top` and `show`."""

import csv
import itertools
import json
import re
import socket
import subprocess

import pytest

from .browser import serve_function
from .conftest import CHECKOUT
from .programs import eventually, start
from .terminal import Terminal

SNAPSHOT = json.loads((CHECKOUT / "tests/recordings/version-1.jsonl").read_text().splitlines()[0])
DEVICES = [device["device"] for device in SNAPSHOT["devices"]]


class Bench:
    """Serves a machine under each prefix. A machine's host name is its prefix."""

    def __init__(self, cleanup):
        self.broken, self.stuck, self.samples = set(), set(), itertools.count()
        self.address = serve_function(cleanup, self.answer)

    def answer(self, path):
        name = path.removesuffix("/api/snapshot")[1:]
        if name in self.broken:
            return 502, "text/plain", b""
        sample = 0 if name in self.stuck else next(self.samples)
        changes = {
            "time": f"2026-01-01T{sample // 3600:02}:{sample // 60 % 60:02}:{sample % 60:02}Z",
            "host": SNAPSHOT["host"] | {"hostname": name},
        }
        return 200, "application/json", json.dumps(SNAPSHOT | changes).encode()

    def url(self, name):
        return f"http://{self.address}/{name}"

    def flags(self, *names):
        return [f"--url={self.url(name)}" for name in names]


@pytest.fixture
def bench(cleanup):
    return Bench(cleanup)


@pytest.fixture
def refusing(cleanup):
    """An address at which nothing listens, and which no other program can take."""
    unused = cleanup.enter_context(socket.socket())
    unused.bind(("127.0.0.1", 0))
    return f"127.0.0.1:{unused.getsockname()[1]}"


@pytest.fixture
def silent(cleanup):
    """An address that takes connections and never answers."""
    listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    return f"127.0.0.1:{listener.getsockname()[1]}"


def test_table_has_each_device_in_natural_order_and_marks_the_rest(accelstat, bench):
    bench.broken.add("worker-3")
    flags = [*bench.flags("worker-10"), f"--url={bench.url('worker-2')},{bench.url('worker-3')}"]

    def complete_table():
        result = accelstat.run(*flags, *bench.flags("worker-2/metrics"))
        return "WAITING" not in result.stdout and result

    result = eventually(complete_table)
    assert re.findall(r"^\S*(worker-\d+) +(\S+)", result.stdout, re.M) == [
        *(("worker-2", device) for device in DEVICES),
        ("worker-3", "DOWN:"),
        *(("worker-10", device) for device in DEVICES),
    ]
    assert "DOWN: the server returned status 502" in result.stdout
    assert max(map(len, result.stdout.splitlines())) <= 80
    assert (result.returncode, result.stderr) == (1, "accelstat: could not read 1 of 3 machines\n")


def test_json_and_csv_name_each_machine(accelstat, bench, refusing):
    flags = [*bench.flags("a", "b"), "--count=2"]
    text = accelstat.output(*flags, "--fields=hostname,device")
    header, *rows = csv.reader(text.splitlines())
    assert header == ["machine", "hostname", "device"]
    assert sorted(rows) == sorted([[bench.url(n), n, d] for n in "ab" for d in DEVICES] * 2)

    result = accelstat.run(*flags, "--format=json", "--url", refusing)
    found = [
        (line["machine"], line.get("error") or line["snapshot"]["host"]["hostname"])
        for line in map(json.loads, result.stdout.splitlines())
    ]
    expected = [(refusing, "connection refused"), (bench.url("a"), "a"), (bench.url("b"), "b")]
    assert sorted(found) == sorted(expected * 2)
    assert result.returncode == 1
    assert result.stderr.count(f"{refusing}: connection refused") == 1


def test_a_silent_machine_holds_up_no_other(accelstat, bench, silent, cleanup):
    """With a long interval, the silent machine's first line comes when its request times out."""
    command = [accelstat.binary, "--format=json", f"--url={silent}", *bench.flags("a")]
    process = start(cleanup, [*command, "--interval=60s"], stdout=subprocess.PIPE)
    first, second = map(json.loads, process.stdout)
    assert first["snapshot"]["host"]["hostname"] == "a"
    assert second == {"machine": silent, "error": "the server has not answered for 5 s"}


def test_a_comma_in_a_path_is_part_of_it_and_a_final_comma_makes_a_list(accelstat, bench):
    assert accelstat.snapshot(*bench.flags("a,b"))["host"]["hostname"] == "a,b"
    assert accelstat.snapshot(f"--url={bench.address},")["machine"] == bench.address


def test_targets_pasted_from_prometheus_are_separate_machines(accelstat, bench):
    urls = [f"{bench.address}/{name}/metrics" for name in "ab"]
    lines = accelstat.output("--format=json", "--url", ",".join(urls)).splitlines()
    assert sorted(json.loads(line)["machine"] for line in lines) == urls


def test_the_manuals_recipe_for_a_file_of_machines_always_gives_a_list(accelstat, bench, tmp_path):
    flag = re.search(r'--url="\$\(cat .*"', (CHECKOUT / "docs/live.md").read_text())[0]

    def show():
        command = ["sh", "-c", f'"$0" --format=json {flag}', accelstat.binary]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    missing = show()
    (tmp_path / "machines.txt").write_text("")
    for result in missing, show():
        assert (result.returncode, result.stdout) == (2, "") and "has no URL" in result.stderr
    for url, ending in itertools.product([bench.address, bench.url("a")], ["\n", "\r\n"]):
        (tmp_path / "machines.txt").write_text(url + ending)
        assert json.loads(show().stdout)["machine"] == url


def test_beside_https_a_token_is_sent_unencrypted_only_on_request(
    accelstat, bench, refusing, tmp_path
):
    (tmp_path / "token").write_text("secret")
    flags = ["--format=json", f"--url=https://{refusing}"]
    result = accelstat.run(*flags, "--url", bench.address, "--token_file", tmp_path / "token")
    assert (result.returncode, result.stdout) == (2, "")
    assert f"bad --url '{bench.address}': without a scheme, the token" in result.stderr
    assert next(bench.samples) == 0
    for allowed in (
        ["--url", f"http://{bench.address}", "--token_file", tmp_path / "token"],
        ["--url", bench.address, "--token_file", tmp_path],  # The folder has no token for it.
        ["--url", bench.address],
    ):
        assert '"snapshot"' in accelstat.run(*flags, *allowed).stdout


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["record", "-"], "reads one machine, but --url is a list"),
        (["--format=prometheus"], "with a list of machines, expected table, json or csv"),
        (["top", "--url=ftp://127.0.0.1"], "bad --url 'ftp://127.0.0.1': only http"),
        (["top", "--replay=r"], "use only one of"),
    ],
)
def test_what_cannot_take_a_list_is_refused(accelstat, bench, arguments, message):
    result = accelstat.run(*arguments, *bench.flags("a", "b"))
    assert (result.returncode, result.stdout) == (2, "") and message in result.stderr


def test_a_token_file_serves_all_machines_and_a_folder_each_its_own(accelstat, tmp_path):
    tokens = tmp_path / "tokens"
    tokens.mkdir()
    addresses = []
    for name in "ab":
        (tmp_path / name).write_text(f"token-{name}\n")
        server = accelstat.serve("--probes=host", "--token_file", tmp_path / name)
        addresses.append(server.address)

    def errors(path):
        flags = ["--format=json", "--url", ",".join(addresses), "--token_file", path]
        lines = map(json.loads, accelstat.run(*flags).stdout.splitlines())
        by_machine = {line["machine"]: line.get("error") for line in lines}
        return [by_machine[address] for address in addresses]

    assert errors(tmp_path / "a") == [None, "the server refuses the token"]
    (tokens / addresses[1]).write_text("token-b")
    missing = f"the folder {tokens} has no file named {addresses[0]} or 127.0.0.1"
    assert errors(tokens) == [f"the server needs a token, but {missing}", None]
    (tokens / "127.0.0.1").write_text("token-a")
    assert errors(tokens) == [None, None]
    assert "host" in accelstat.snapshot("--url", addresses[1], "--token_file", tokens)


def test_top_shows_twenty_machines_and_opens_one(accelstat, bench, silent, tmp_path, cleanup):
    names = [f"board-{n}" for n in range(1, 20)]
    bench.stuck.add("board-19")
    (tmp_path / "urls").write_text("\n".join([*map(bench.url, reversed(names)), silent]))
    terminal = Terminal(tmp_path, cleanup, accelstat.environment)
    terminal.enter(f"'{accelstat.binary}' top --url=\"$(cat urls)\"")
    terminal.wait(
        "20 machines, 1 down, 1 slow +[0-9]",
        "DOWN: the server has not answered",
        "SLOW: the server has sent no",
        where=lambda text: re.findall(r"^\S*(board-\d+) +gpu0 \d+%", text, re.M) == names[:-1],
    )

    terminal.press("Down", "Down", "Enter")
    terminal.wait(r"^accelstat  board-2 (.|\n)*PID(.|\n)*Esc machines")
    bench.broken.add("board-2")
    terminal.wait(r"LINK DOWN(.|\n)*status 502")
    terminal.press("Escape")
    terminal.wait(r"board-2 +DOWN: the server returned status 502(.|\n)*^3/20 ")
    bench.broken.clear()
    terminal.press("x")
    terminal.wait(rf"board-2 +{DEVICES[0]} .*\n.*board-2 +{DEVICES[1]} ")
    terminal.press("q")
    terminal.wait(r"ready\$ *$")
