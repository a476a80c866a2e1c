"""`top` in tmux."""

import os
import re
import signal

import pytest

from .conftest import CHECKOUT
from .programs import eventually, free_port
from .terminal import Terminal


@pytest.fixture
def terminal(accelstat, tmp_path, cleanup):
    return Terminal(tmp_path, cleanup, accelstat.environment)


@pytest.fixture
def top(accelstat, simulate, terminal, root):
    def start(name, *arguments, before=()):
        machine = simulate(name)
        machine.keeps_processes = True
        variables = [f"{key}={value}" for key, value in machine.variables.items()]
        command = [accelstat.binary, "top", "--rootfs", root, "--interval=300ms", *arguments]
        terminal.start("env", *variables, *before, *command)
        terminal.wait(r"^CPU x\d+ +[\d.]+%")
        return machine

    return start


def listed(text):
    return re.findall(r"^ +\d+ user +(\S+)", text, re.M)


def test_laptop_tabs_sorting_filter_and_help(top, terminal):
    top("155h", "--watch=ollama")
    terminal.wait(
        r"compute +7\d% █+.*[▅▆]$",
        r"^gpu0 +Meteor Lake Arc .* W  2250 MHz",
        r"^npu0 .*52°C",
        r"^DRAM +[\d.]+/31.0 GiB █",
        where=lambda text: listed(text)[:1] == ["python3"],
    )

    for title, first in [("MEMORY▼", "python3"), ("CPU▼", "ollama"), ("PID▲", "gnome-shell")]:
        terminal.press("s")
        terminal.wait(title, where=lambda text: listed(text)[:1] == [first])
    terminal.press("r")
    terminal.wait("PID▼", where=lambda text: listed(text)[:1] == ["ffmpeg"])
    terminal.press("r")
    for key, row in [
        ("Down", 2),
        ("Up", 1),
        ("End", 5),
        ("Home", 1),
        ("NPage", "[3-5]"),
        ("PPage", 1),
    ]:
        terminal.press(key)
        terminal.wait(rf"^{row}/\d")

    terminal.press("/", "w", "h", "x", "BSpace")
    terminal.wait("Filter: wh_", where=lambda text: listed(text) == ["whisper"])
    terminal.press("Enter")
    terminal.wait("FILTER wh")
    terminal.press("Escape")
    terminal.wait("gnome-shell +gpu0", absent="FILTER")

    terminal.press("3")
    terminal.wait(
        r"\[3:chat.py\]",
        r"render +0%",
        r"this process +[34]%\+[01]",
        absent="npu0",
        where=lambda text: listed(text) == ["python3"],
    )
    unused = "This process has used no accelerator"
    for key, tab in [("d", "4:whisper"), ("a", "3:chat.py"), ("5", "5:ollama"), ("1", "1:all")]:
        terminal.press(key)
        terminal.wait(re.escape(f"[{tab}]"), where=lambda text: (unused in text) == (key == "5"))

    terminal.press("v")
    terminal.wait("PROCESS", absent="Meteor Lake")
    terminal.press("v", "?")
    terminal.wait("Press any key to go back")
    terminal.press("q")
    terminal.wait("Meteor Lake")
    terminal.press("q")
    terminal.wait(r"ready\$ *$")


def test_neuron_tops_tree_and_flops(top, terminal, root):
    top("inf2", "unix:/run/a.sock")
    terminal.wait(r"core 0 +75%(.|\n)*ml/bert-0")
    terminal.press("f")
    terminal.wait(r"core 0 +[\d.]+ TFLOPS")
    terminal.press("f", "Tab")
    terminal.wait(
        r"MODEL ID(.|\n)*^  \+ core 0", r"^Device .* constants", r"^Host .* tensors|^ +tensors"
    )
    terminal.press("Down", "Enter")
    terminal.wait(r"^  - core 0.*\n    \+ of which models")
    terminal.press("Down", "Right")
    terminal.wait(r"- of which models.*\n.*\.neff +\d+ +[\d.]+ .iB")
    terminal.press("Left")
    terminal.wait(r"\+ of which models")
    terminal.press("Left", "Left")
    terminal.wait(r"^  \+ core 0")
    terminal.press("x")
    terminal.wait("- of which models")
    terminal.press("x")
    terminal.wait(r"^\+ neuron0", absent=r"[-+] core")
    terminal.press("x", "3")
    terminal.wait(r"\[3:embed.py\](.|\n)*- core 1", absent="core 0")
    terminal.press("m")
    terminal.wait("PROCESS", absent="MODEL ID")


def test_64_cores_fit_and_a_resize_is_followed(top, terminal):
    top("trn2")
    terminal.wait(
        r"^neuron15 +\d\d%",
        where=lambda text: "".join(re.findall(r"^neuron\d+.*", text, re.M)).count("%") == 64,
    )
    terminal.press("a")
    terminal.wait(r"^< .*\[33:worker-31\](.|\n)*core 63 +80%")
    terminal.press("d")
    terminal.resize(150, 100)
    terminal.wait(
        r"^  core 0 (.|\n)*core 63(.|\n)*q quit",
        where=lambda text: len(re.findall(r"^  core \d+ ", text, re.M)) == 64,
    )
    terminal.resize(30, 6)
    terminal.wait("Enlarge to 50x12")


@pytest.mark.parametrize("variables", [[], ["NO_COLOR=1", "LC_ALL=C"]])
def test_colour_and_charset_follow_the_environment_and_names_stay_text(top, terminal, variables):
    machine = top("155h", before=variables)
    with machine.starting("\x1b[2J\x1b]0;x\x07日", cpus=0.1) as process:
        process.open(machine.devices[0], 1 << 20, compute=0.2)
    text = terminal.wait(r"user +\\x1b\[2J")
    assert text.isascii() == bool(variables)
    assert bool(re.search(r"\x1b\[3[1-7]m", terminal.text("-e"))) != bool(variables)


@pytest.mark.parametrize("ending", ["q", "C-c", "C-\\", "C-z", signal.SIGTERM, signal.SIGSEGV])
def test_terminal_is_restored_on_exit(accelstat, terminal, tmp_path, ending):
    terminal.enter("ulimit -c 0; stty -g >before; echo kept-$((40+2))")
    terminal.wait("kept-42")
    modes = terminal.modes()
    terminal.start("sh", "-c", 'echo $$ >pid; exec "$0" top --probes=host', accelstat.binary)
    terminal.wait("q quit", absent="kept-42")
    if isinstance(ending, str):
        terminal.press(ending)
    else:
        os.kill(int((tmp_path / "pid").read_text()), ending)
    terminal.wait(r"kept-42(.|\n)*ready\$ *$")
    assert terminal.modes() == modes
    if ending == "C-z":
        terminal.enter("fg")
        terminal.wait("q quit", absent="kept-42")
        terminal.press("q")
        terminal.wait(r"kept-42(.|\n)*ready\$ *$")
    terminal.enter("stty -g | cmp - before && echo same-$((40+2))")
    terminal.wait("same-42")


def test_a_lost_connection_is_shown_and_top_reconnects(accelstat, simulate, terminal, root):
    simulate("genio-700")
    server = accelstat.serve("--rootfs", root, listen=f"127.0.0.1:{free_port()}")
    terminal.start(accelstat.binary, "top", f"--url={server.address}", "--interval=200ms")
    terminal.wait(r"apu +\d\d%")
    server.stop()
    terminal.wait(r"LINK DOWN: these figures are \d+ s old(.|\n)*connection refused")
    accelstat.serve("--rootfs", root, listen=server.address)
    terminal.wait(r"apu +\d\d%", absent="LINK DOWN")


def test_replay_pauses_steps_and_ends(accelstat, terminal, tmp_path):
    line = (CHECKOUT / "tests/recordings/version-1.jsonl").read_text().splitlines()[0]
    lines = [
        re.sub(r'"time":"[^"]*"', f'"time":"2026-01-01T00:00:0{2 * n}Z"', line) for n in range(4)
    ]
    (tmp_path / "r.jsonl").write_text("\n".join(lines) + "\n" + line[:100])
    terminal.start(accelstat.binary, "top", "--replay=r.jsonl")
    terminal.wait("REPLAY 1 ")
    terminal.press("Space")
    shown = int(re.search(r"PAUSED (\d)", terminal.wait("PAUSED"))[1])
    terminal.press("n")
    terminal.wait(f"PAUSED {shown + 1} ")
    terminal.press("p")
    terminal.wait(r"END 4 .*\n.*skipped line 5")
    terminal.press("q")
    assert eventually(
        lambda: "accelstat: skipped line 5 of r.jsonl: the snapshot is cut off" in terminal.text()
    )


def test_output_that_is_not_a_terminal_is_refused(accelstat):
    result = accelstat.run("top", "--probes=host")
    assert (result.returncode, result.stdout) == (1, "")
    assert re.fullmatch("accelstat: top needs a terminal.*\n", result.stderr)
