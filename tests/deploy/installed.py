"""Helpers for the package tests: a temporary root, and a server started by any command."""

import re
import subprocess
from pathlib import Path

from ..e2e.programs import Server, eventually, start

CHECKOUT = Path(__file__).parents[2]
DEPLOY = CHECKOUT / "deploy"
LOOPBACK = "--listen=127.0.0.1:0"
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


def output(*command, **options):
    result = subprocess.run(
        [str(part) for part in command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=120,
        **options,
    )
    assert result.returncode == 0, result.stdout
    return result.stdout


def serve(cleanup, *command):
    server = Server(start(cleanup, command, stderr=subprocess.PIPE, text=True, cwd="/"))
    eventually(lambda: server.get("/readyz").code == 200)
    return server


def assert_serves(server):
    assert server.until("accel_host_cpus").value("accel_host_cpus") >= 1
    assert b"uPlot" in server.get("/").body


def cached(build, name):
    return re.search(rf"^{name}:\w+=(.*)", (build / "CMakeCache.txt").read_text(), re.M)[1]


class ThrowAwayRoot:
    """This machine's root under an overlay in memory, in a mount namespace of its own.

    The root's /run is empty, so no program inside can reach the machine's systemd.
    """

    def __init__(self, cleanup, folder):
        holder = start(
            cleanup,
            ["unshare", "--mount", "sh", "-c", "echo; read _"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert holder.stdout.readline()
        self._outside = ["nsenter", f"--target={holder.pid}", "--mount"]
        self._folder = folder
        self._top = folder / "root"
        self._layers = 0
        self.enter = [*self._outside, "chroot", self._top]
        self.files = Path(f"/proc/{holder.pid}/root{self._top}")

        output(*self._outside, "mount", "-t", "tmpfs", "tmpfs", folder)
        self.overlay("/")
        for path in ("/proc", "/sys", "/dev"):
            self.bind(path, path)
        self.hide("/run")

    def overlay(self, path):
        """Mounts the machine's `path` at the same place. Writes go to the overlay only."""
        self._layers += 1
        upper, work = (self._folder / f"{name}{self._layers}" for name in ("upper", "work"))
        output(*self._outside, "mkdir", "-m", "755", upper, work)
        options = f"lowerdir={path},upperdir={upper},workdir={work}"
        self._mount(path, "-t", "overlay", "-o", options, "overlay")

    def bind(self, source, path):
        self._mount(path, "--rbind", source)

    def hide(self, path):
        self._mount(path, "-t", "tmpfs", "tmpfs")

    def _mount(self, path, *how):
        output(*self._outside, "mkdir", "-p", f"{self._top}{path}")
        output(*self._outside, "mount", *how, f"{self._top}{path}")

    def run(self, *command):
        return output(*self.enter, *command)


def can_read_another_users_process(cleanup, privilege, *command):
    """Runs `command`, which starts serve, in a pid namespace with one process of a third user."""
    other = "setpriv --reuid=4321 --regid=4321 --clear-groups sh -c 'echo; exec sleep 600'"
    alone = ["unshare", "--pid", "--kill-child", "--mount-proc"]
    script = f'read -r _ < <({other}); exec "$@"'
    # A change of user clears the signal that --kill-child sets, so set the signal again.
    privilege = [*privilege, "--pdeathsig=KILL"]
    server = serve(cleanup, *alone, "bash", "-c", script, "-", *privilege, *command)
    return server.until("accel_processes_unreadable").value("accel_processes_unreadable") == 0
