"""What accelstat does as root, and with capabilities from setcap."""

import json
import os
import shutil
import subprocess

import pytest

from .programs import Accelstat, start

pytestmark = [pytest.mark.linux, pytest.mark.skipif(os.geteuid() != 0, reason="it needs root")]
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}


def test_root_picks_no_program_from_where_others_can_write(accelstat, simulate, root, folder):
    simulate("inf2")
    (folder / "real").mkdir()
    (folder / "bin").mkdir()
    program = folder / "real/monitor"
    program.write_text(f"#!/bin/sh\n: >{folder}/started\n")
    program.chmod(0o755)
    (folder / "bin/neuron-monitor").symlink_to("../real/monitor")

    def is_started():
        (folder / "started").unlink(missing_ok=True)
        text = accelstat.output("doctor", "--rootfs", root, variables={"PATH": f"{folder}/bin"})
        started = (folder / "started").exists()
        assert started or "others can write" in " ".join(text.split())
        return started

    assert is_started()
    for path in (program, folder / "real", folder / "bin", folder):
        path.chmod(0o757)
        assert not is_started(), path
        path.chmod(0o755)
    os.chown(program, 65534, 0)
    assert not is_started()


def test_a_bare_name_is_no_program_that_others_left_in_the_working_directory(accelstat, folder):
    (folder / "monitor").write_text(f"#!/bin/sh\n: >{folder}/started\n")
    (folder / "monitor").chmod(0o755)

    def is_started(name):
        (folder / "started").unlink(missing_ok=True)
        text = accelstat.run("doctor", f"--neuron_monitor={name}", cwd=folder).stdout
        started = (folder / "started").exists()
        assert started or "others can write" in " ".join(text.split())
        return started

    assert is_started("monitor")
    folder.chmod(0o757)
    assert not is_started("monitor")
    assert is_started("./monitor")


@pytest.fixture
def lent(accelstat, folder, cleanup):
    """A copy that may read any file and any process."""
    linked = subprocess.run(["ldd", accelstat.binary], capture_output=True, text=True).stdout
    if accelstat.binary.read_bytes().startswith(b"#!") or "san." in linked:
        pytest.skip("an emulator takes no capabilities, and a sanitizer cannot work with them")
    copy = shutil.copy(accelstat.binary, folder / "accelstat")
    subprocess.run(["setcap", "cap_dac_read_search,cap_sys_ptrace+ep", copy], check=True)
    return Accelstat(copy, cleanup)


def test_capabilities_serve_the_probes(lent, cleanup):
    sleeper = start(cleanup, ["sleep", "60"])

    def unreadable():
        flags = ["--interval=100ms", "--watch=sleep"]
        processes = lent.snapshot(*flags, **NOBODY)["processes"]
        return next(p for p in processes if p["pid"] == sleeper.pid).get("unreadable", False)

    assert not unreadable()
    subprocess.run(["setcap", "-r", lent.binary], check=True)
    assert unreadable()


def test_no_flag_reads_or_runs_more_with_them(lent, folder):
    hidden = folder / "hidden"
    (hidden / "proc/sys/kernel").mkdir(parents=True)
    (hidden / "proc/sys/kernel/hostname").write_text("secret")
    (hidden / "program").write_text("#!/bin/sh\necho secret >&2\n")
    (hidden / "program").chmod(0o755)
    shutil.copy("/bin/false", hidden / "binary")
    hidden.chmod(0o700)
    (folder / "root").mkdir()
    (folder / "root/proc").symlink_to(hidden / "proc")
    file = hidden / "program"
    for arguments in [
        ["report", file],
        ["show", f"--replay={file}"],
        ["show", f"--from_capture={file}"],
        ["show", "--url=127.0.0.1:1", f"--token_file={file}"],
        ["serve", "--listen=127.0.0.1:0", f"--tls_cert={file}", f"--tls_key={file}"],
        ["run", "--baseline=0", hidden / "binary"],
        ["doctor", f"--neuron_monitor={hidden}/binary"],
        ["doctor", f"--rootfs={folder}/root"],
    ]:
        result = lent.run(*arguments, **NOBODY)
        text = " ".join((result.stdout + result.stderr).split())
        assert "permission denied" in text and "secret" not in text, arguments
    result = lent.run("--format=json", "--interval=100ms", f"--rootfs={folder}/root", **NOBODY)
    assert "hostname" not in json.loads(result.stdout)["host"]
    assert "capabilities are not used" in result.stderr


@pytest.mark.loads_libraries
def test_a_library_from_a_flag_is_loaded_without_them(lent, folder):
    (folder / "hidden").mkdir(mode=0o700)
    (folder / "hidden/library").write_text("only root may read this")
    result = lent.run("doctor", f"--nvml={folder}/hidden/library", **NOBODY)
    assert "Permission denied" in " ".join(result.stdout.split())
    assert "capabilities are not used with --nvml" in result.stderr


def test_the_command_of_run_inherits_none(lent):
    result = lent.run("run", "--baseline=0", "grep", "^Cap[IPEA]", "/proc/self/status", **NOBODY)
    assert [int(line.split()[1], 16) for line in result.stdout.splitlines()] == [0] * 4


def test_a_setuid_copy_refuses_to_run(lent):
    subprocess.run(["setcap", "-r", lent.binary], check=True)
    lent.binary.chmod(0o4755)
    result = lent.run("--version", **NOBODY)
    assert (result.returncode, "setuid" in result.stderr) == (1, True)
