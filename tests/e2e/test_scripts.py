"""Tests how the scripts install tools on a Mac, with fakes of uname and Homebrew."""

import subprocess

from .conftest import CHECKOUT


def test_missing_tools_come_from_homebrew_under_its_names(tmp_path):
    programs = {"uname": "echo Darwin", "brew": 'echo "brew $*" >>calls', "getconf": "echo 8"}
    for name, script in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    script = f"""
        set -euo pipefail
        source {CHECKOUT}/scripts/common.sh
        need ninja-build=ninja cmake=uname
        unpack promtool
    """
    subprocess.run(["/bin/bash", "-c", script], cwd=tmp_path, env={"PATH": tmp_path}, check=True)
    assert (tmp_path / "calls").read_text().splitlines() == [
        "brew install ninja",
        "brew install prometheus",
    ]
