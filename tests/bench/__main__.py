"""Runs the benchmarks. It must be the first process of a pid namespace, with its own mounts."""

import argparse
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from .cases import CASES, Settings
from .stage import NODE, Stage


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--static", type=Path, help="a static build, whose memory is measured too")
    parser.add_argument("--tools", type=Path, required=True)
    parser.add_argument("--minutes", type=float, default=2, help="of each measurement of CPU")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"there is no case {min(unknown)}")
    if os.getpid() != 1:
        parser.error("run scripts/bench, which makes the namespaces")
    signal.signal(signal.SIGINT, signal.default_int_handler)

    replace_dev()
    settings = Settings(arguments.binary, arguments.static, arguments.minutes)
    for name in arguments.cases or CASES:
        print(f"{name}: {CASES[name].__doc__}", flush=True)
        with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
            with Stage(Path(folder), arguments.tools) as stage:
                CASES[name](stage, settings)
        reap_orphans()


def mount(*arguments: str) -> None:
    subprocess.run(["mount", *arguments], check=True)


def replace_dev() -> None:
    """A process holds the GPU if a descriptor's link names its node, so /dev needs one."""
    scratch = tempfile.mkdtemp()
    mount("-t", "tmpfs", "none", scratch)
    for name in ("null", "zero", "urandom", "tty"):
        Path(scratch, name).touch()
        mount("--bind", f"/dev/{name}", f"{scratch}/{name}")
    for name in ("dri", "pts", "shm"):
        Path(scratch, name).mkdir()
    Path(scratch, "ptmx").symlink_to("pts/ptmx")
    mount("--no-mtab", "--move", scratch, "/dev")
    os.rmdir(scratch)
    mount("-t", "devpts", "-o", "ptmxmode=666", "none", "/dev/pts")
    Path(NODE).touch()


def reap_orphans() -> None:
    """All that a case started has been killed by now."""
    try:
        while True:
            os.wait()
    except ChildProcessError:
        pass


if __name__ == "__main__":
    main()
