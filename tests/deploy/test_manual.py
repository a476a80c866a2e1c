"""The man page, and completion in real shells."""

import os
import pty
import re
import select
import subprocess

import pytest

from ..e2e.programs import eventually, start
from .installed import CHECKOUT, DEPLOY, output

MANUAL = DEPLOY / "manual"
SHELLS = {
    "bash": (["bash", "--norc"], f"source '{MANUAL}/accelstat.bash'"),
    "zsh": (["zsh", "-f"], f"fpath=('{MANUAL}' $fpath); autoload compinit; compinit -uD"),
    "fish": (["fish", "--no-config"], f"source '{MANUAL}/accelstat.fish'"),
}
# Maps the typed text to the arguments that the program receives.
LINES = {
    "ser\t": "serve",
    "--form\tj\t": "--format=json",
    "serve --lis\tx": "serve --listen=x",
    "serve --listen=a:1 --pid\t": "serve --listen=a:1 --pid_label",
    "report --lis\t": "report --lis",
    "show --format=pro\t": "show --format=prometheus",
    "report --format ht\t": "report --format html",
    "serve --intrusive=xe\t": "serve --intrusive=xe_pmu",
    "top --replay=sav\t": "top --replay=saved run.jsonl",
    "report --overwrite sav\t": "report --overwrite saved run.jsonl",
    "doctor --rootfs=s\tx": "doctor --rootfs=sysroot/x",
    "run --expect npu --dur\t1s": "run --expect npu --duration=1s",
    "run -- accelsta\t": "run -- accelstat",
    "run -- accelsta --dur\t": "run -- accelsta --dur",
    "run -- cat sav\t": "run -- cat saved run.jsonl",
}


def test_the_committed_files_are_current(accelstat, tmp_path):
    output(CHECKOUT / "scripts/generate-manual", accelstat.binary, f"--output={tmp_path}")
    fresh, committed = ({p.name: p.read_text() for p in f.iterdir()} for f in (tmp_path, MANUAL))
    assert fresh == committed, "run scripts/generate-manual"


def test_the_man_page_renders_each_flag_without_a_warning(accelstat):
    result = subprocess.run(
        ["man", "--warnings=w", "--local-file", MANUAL / "accelstat.1"],
        env=os.environ | {"MANWIDTH": "80", "LC_ALL": "C.UTF-8"},
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr) == (0, "")
    commands = re.findall(r"^  (\w+)  +[A-Z]", accelstat.output("--help"), re.M)
    assert "serve" in commands
    for command in commands:
        assert f"accelstat {command} [FLAGS]" in result.stdout
        for flag in re.findall(r"^  (--\S+)", accelstat.output(command, "--help"), re.M):
            assert re.search(rf"^ +{re.escape(flag)}\s", result.stdout, re.M)


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes(shell, tmp_path, cleanup):
    (tmp_path / "saved run.jsonl").touch()
    (tmp_path / "sysroot").mkdir()
    calls = tmp_path / "calls"
    calls.touch()
    program = tmp_path / "bin/accelstat"
    program.parent.mkdir()
    program.write_text('#!/bin/sh\necho "$*" >>calls\n')
    program.chmod(0o755)

    keyboard, terminal = pty.openpty()
    cleanup.callback(os.close, keyboard)
    cleanup.callback(os.close, terminal)
    command, setup = SHELLS[shell]
    start(
        cleanup,
        ["setsid", "--ctty", *command],
        cwd=tmp_path,
        env={"HOME": str(tmp_path), "PATH": f"{program.parent}:/usr/bin:/bin", "TERM": "xterm"},
        stdin=terminal,
        stdout=terminal,
        stderr=terminal,
    )
    typed = [setup, *(f"accelstat {line}" for line in LINES)]
    os.write(keyboard, "".join(f"{line}\n" for line in typed).encode())

    def all_ran():
        while select.select([keyboard], [], [], 0)[0]:
            os.read(keyboard, 65536)
        return len(calls.read_text().splitlines()) == len(LINES)

    eventually(all_ran)
    # fish puts a space before a flag's value, which means the same.
    got = calls.read_text().replace("=", " ").splitlines()
    assert dict(zip(LINES, got)) == {line: call.replace("=", " ") for line, call in LINES.items()}
