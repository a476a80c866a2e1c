"""The scripts that keep the source's structure, and the files that are generated from it."""

import subprocess
import sys

import pytest

from .conftest import CHECKOUT


def run_script(name, *arguments):
    command = [sys.executable, CHECKOUT / "scripts" / name, *arguments]
    result = subprocess.run(command, capture_output=True, text=True)
    return result.returncode, result.stderr


def test_generated_files_are_up_to_date():
    assert run_script("generate-from-source", "--check") == (0, "")


@pytest.mark.parametrize(
    "includes, complaint",
    [
        ({"exporter/cli/a.h": "exporter/feed/b.h", "exporter/feed/b.h": "util/c.h"}, ""),
        (
            {"exporter/cli/a.h": "exporter/feed/b.h", "exporter/feed/c.cc": "exporter/cli/a.h"},
            "include each other",
        ),
        (
            {"platform/os/a.h": "metrics/b.h", "metrics/c.cc": "platform/linux/d.h"},
            "include each other",
        ),
        ({"exporter/cli/a.cc": "platform/probes/intel/gpu.h"}, "private to its probe"),
    ],
    ids=["one way", "sibling folders", "top folders", "a probe's header"],
)
def test_include_check(tmp_path, includes, complaint):
    for file, header in includes.items():
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).write_text(f'#include "{header}"\n')
    status, said = run_script("check-includes", tmp_path)
    assert (status, complaint in said) == (1 if complaint else 0, True)
