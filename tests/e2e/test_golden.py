"""The whole output for a capture of each simulated machine is compared with tests/golden/.

After an intended change, scripts/update-generated rewrites the expected files.
"""

import gzip
import json
import os
import re

import pytest

from ..simulator.machines import MACHINES
from .conftest import CHECKOUT

GOLDEN = CHECKOUT / "tests/golden"
UPDATING = bool(os.environ.get("UPDATE_GOLDEN"))

# The output for trn2 repeats that for inf2 sixteen times, and is too long to review.
NAMES = [name for name in MACHINES if name != "trn2"]


def stable_metrics(text):
    """A probe's duration is measured during the replay, and the version changes with a release."""
    text = re.sub(r"^(accel_probe_duration_seconds\S+) .*", r"\1 0", text, flags=re.M)
    return re.sub(r'^(accel_build_info{version=)".*"', r'\1"VERSION"', text, flags=re.M)


def stable_json(text):
    snapshot = json.loads(text) | {"accelstat_version": "VERSION"}
    for probe in snapshot["probes"]:
        probe["duration_seconds"] = 0
    return json.dumps(snapshot, indent=1, sort_keys=True) + "\n"


def rounded(text):
    """Arm fuses multiplications with additions, which changes the last digits of some values."""
    return re.sub(r"\d+\.\d{10,}", lambda number: f"{float(number[0]):.10g}", text)


@pytest.mark.parametrize("name", NAMES)
def test_capture_gives_the_golden_output(accelstat, simulate, root, tmp_path, name):
    stored, capture = GOLDEN / f"{name}.capture.gz", tmp_path / "capture"
    if UPDATING and not stored.exists():
        variables = simulate(name).variables
        accelstat.output("doctor", "--rootfs", root, f"--capture={capture}", variables=variables)
        stored.write_bytes(gzip.compress(capture.read_bytes(), mtime=0))
    capture.write_bytes(gzip.decompress(stored.read_bytes()))

    flags = [f"--from_capture={capture}", "--neuron_compat"]
    outputs = {
        f"{name}.prom": stable_metrics(accelstat.output(*flags, "--format=prometheus")),
        f"{name}.json": stable_json(accelstat.output(*flags, "--format=json")),
    }
    for file, text in outputs.items():
        if UPDATING:
            (GOLDEN / file).write_text(text)
        expected = (GOLDEN / file).read_text()
        assert rounded(text) == rounded(expected), "If intended, run scripts/update-generated"
