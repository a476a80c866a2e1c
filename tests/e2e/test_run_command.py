"""`run` treats a real command as `time` does."""

import json
import os
import pty
import signal
import subprocess
import sys

import pytest

from .programs import PATIENCE_SECONDS, start

QUICKLY = ["run", "--baseline=0"]

# Counts the signals that it receives, and exits with ten times the count.
COUNTS_SIGNALS = """
import signal, sys, time
got = []
for number in (signal.SIGINT, signal.SIGTERM):
    signal.signal(number, lambda *_: got.append(1))
print("ready", flush=True)
while not got:
    time.sleep(0.005)
time.sleep(0.5)
sys.exit(10 * len(got))
"""


def python(code):
    return [sys.executable, "-c", code]


def report_of(accelstat, *command):
    return json.loads(accelstat.run(*QUICKLY, "--format=json", "--", *command).stderr)


def test_input_output_arguments_and_status_pass_through(accelstat):
    script = 'cat; echo "$1" >&2; exit 7'
    result = accelstat.run(*QUICKLY, "--expect=ane", "sh", "-c", script, "-", "--help", input="hi")
    assert (result.returncode, result.stdout) == (7, "hi")
    assert result.stderr.startswith("--help\nVerdict: ")
    assert "exit status 7" in result.stderr


def test_a_command_killed_by_a_signal(accelstat):
    result = accelstat.run(*QUICKLY, "sh", "-c", "kill -KILL $$")
    assert result.returncode == 128 + 9
    assert "ended by signal 9" in " ".join(result.stderr.split())


def test_a_command_that_is_missing_or_cannot_be_run(accelstat, tmp_path):
    (tmp_path / "plain").write_text("")
    output = tmp_path / "run.json"
    for name, status, cause in (("none", 127, "no such file"), ("plain", 126, "permission")):
        result = accelstat.run(*QUICKLY, f"--output={output}", tmp_path / name)
        assert result.returncode == status
        assert result.stderr.startswith(f"accelstat: cannot run {tmp_path / name}: {cause}")
    assert not output.exists()

    output.write_text("an earlier report")
    accelstat.run(*QUICKLY, f"--output={output}", "--overwrite", tmp_path / "none")
    assert output.read_text() == "an earlier report"


@pytest.mark.parametrize(
    "flag, status, cause",
    [
        ("--output=missing/run.json", 1, "cannot write missing/run.json"),
        ("--output=run.pdf", 2, ".json, .csv, .html"),
        ("--expect=tpu", 2, "ane, apu, gpu, neuron, npu"),
        ("--expect=npu:150", 2, "percentage"),
        ("--max_cpu_share=101", 2, "percentage"),
        ("--max_cpu_share=5", 2, "--profile"),
        ("--baseline=2", 2, "duration"),
        ("--duration=2s", 2, "--attach"),
        ("--attach=1", 2, "either"),
    ],
)
def test_bad_flags_are_refused_before_the_start(accelstat, tmp_path, flag, status, cause):
    result = accelstat.run("run", flag, "touch", "started", cwd=tmp_path)
    assert (result.returncode, list(tmp_path.iterdir())) == (status, [])
    assert cause in result.stderr


def test_attaching_to_nothing(accelstat):
    result = accelstat.run("run", "--attach=no-such-program")
    assert result.returncode == 1
    assert "no process 'no-such-program'" in result.stderr


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_reaches_the_command_once(accelstat, cleanup, send, number):
    command = [accelstat.binary, *QUICKLY, *python(COUNTS_SIGNALS)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    process = start(cleanup, command, start_new_session=True, **pipes)
    assert process.stdout.readline() == "ready\n"
    send(process.pid, number)
    _, text = process.communicate(timeout=PATIENCE_SECONDS)
    assert (process.returncode, text[:8]) == (10, "Verdict:")


def test_the_command_has_the_terminal(accelstat, cleanup):
    master, slave = pty.openpty()
    for end in (master, slave):
        cleanup.callback(os.close, end)
    code = "import os; assert os.tcgetpgrp(0) == os.getpgrp() and os.isatty(1)\n" + COUNTS_SIGNALS
    command = [accelstat.binary, *QUICKLY, *python(code)]
    process = start(cleanup, command, preexec_fn=lambda: os.login_tty(slave))
    assert os.read(master, 100).startswith(b"ready")
    os.write(master, b"\x03")
    assert process.wait(PATIENCE_SECONDS) == 10


@pytest.mark.linux
@pytest.mark.native
def test_the_command_inherits_our_signal_settings_and_none_of_our_files(accelstat, tmp_path):
    def ignore():
        for number in (signal.SIGHUP, signal.SIGCHLD):
            signal.signal(number, signal.SIG_IGN)

    for command in (["grep", "^Sig[IB]", "/proc/self/status"], ["ls", "/proc/self/fd"]):
        alone = subprocess.run(command, capture_output=True, text=True, preexec_fn=ignore)
        output = f"--output={tmp_path / command[0]}.csv"
        assert accelstat.run(*QUICKLY, output, *command, preexec_fn=ignore).stdout == alone.stdout


@pytest.mark.linux
@pytest.mark.native
def test_a_daemonised_descendant_counts_and_a_survivor_is_reported(accelstat):
    code = """
import os, time
done, working = os.pipe()
if os.fork() == 0:
    os.setsid()
    if os.fork() == 0:
        held = b"x" * (150 << 20)
        while time.process_time() < 0.5:
            pass
        os.closerange(0, 100)
        time.sleep(2)
    os._exit(0)
os.close(working)
os.read(done, 1)
"""
    report = report_of(accelstat, *python(code))
    assert sum(report["command"]["cpu_seconds"].values()) >= 0.45
    assert report["command"]["peak_resident_bytes"] >= 150 << 20
    assert "1 of the command's processes was left running." in report["notes"]


def test_arguments_stay_out_of_the_report(accelstat):
    report = report_of(accelstat, "sh", "-c", "exit 0", "--token=secret")
    assert report["command"]["name"] == "sh"
    assert "secret" not in json.dumps(report)


def test_attaching_ends_with_ctrl_c(accelstat, cleanup):
    server = start(cleanup, ["sleep", "60"])
    command = [accelstat.binary, "run", f"--attach={server.pid}"]
    process = start(cleanup, command, stderr=subprocess.PIPE, text=True)
    assert "attached to sleep" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    assert process.stderr.readline().startswith("Verdict: ")
    assert (process.wait(PATIENCE_SECONDS), server.poll()) == (0, None)
