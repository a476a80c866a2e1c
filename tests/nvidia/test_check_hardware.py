"""scripts/check-hardware, with a fake PyTorch whose work a simulated GPU mirrors."""

import os
import re
import struct
import subprocess
import sys
import time
from pathlib import Path

import pytest

from ..e2e.conftest import CHECKOUT
from ..simulator.nvidia import with_gpus
from ..simulator.nvidia_gpu import RTX_4090

FAKES = Path(__file__).with_name("fakes")
pytestmark = pytest.mark.linux


def mirror(machine, gpu, folder, share):
    """Gives each process of the fake PyTorch a simulated twin, which does `share` of its work."""
    twins, last = {}, time.monotonic()
    while True:
        yield 0
        step, last = time.monotonic() - last, time.monotonic()
        alive = {}
        for path in folder.iterdir():
            try:
                alive[int(path.name)] = struct.unpack("qqd", path.read_bytes())
            except (FileNotFoundError, struct.error):
                pass
        for pid in twins.keys() - alive.keys():
            machine.end(twins.pop(pid))
        for pid, (parent, size, seconds) in alive.items():
            if pid not in twins:
                with machine.starting("python3", cpus=1, pid=pid, parent=parent) as twins[pid]:
                    pass
            if size and not twins[pid].clients:
                gpu.run(twins[pid], size)
            for client in twins[pid].clients.values():
                behind = share * seconds - client.busy_seconds.get("compute", 0)
                client.loads["compute"] = min(max(behind / max(step, 0.02), 0), 1)


@pytest.fixture
def check(accelstat, root, tmp_path, cleanup):
    def run(*flags, share=1, **variables):
        machine, (gpu,) = with_gpus(root, "desktop", RTX_4090)
        (folder := tmp_path / "torch").mkdir()
        machine.tell(mirror(machine, gpu, folder, share))
        cleanup.enter_context(machine.running())
        variables = {
            "ACCELSTAT_ROOTFS": str(root),
            "FAKE_TORCH_FOLDER": str(folder),
            "PYTHONPATH": str(FAKES),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PATH": f"{FAKES}:{os.environ['PATH']}",
        } | variables
        script = [sys.executable, CHECKOUT / "scripts/check-hardware"]
        result = subprocess.run(
            [*script, f"--accelstat={accelstat.binary}", *flags],
            env=accelstat.environment | machine.variables | variables,
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=600,
        )
        print(result.stdout, result.stderr)
        return result

    return run


def table(text):
    """Returns the truth, accelstat's figure, the vendor's and the result, by case and figure."""
    rows, case = {}, ""
    for cells in (re.split("  +", line) for line in text.splitlines()):
        if len(cells) == 6:
            case = cells[0] or case
            rows[case, cells[1]] = cells[2:]
    return rows


def test_table_compares_the_truth_with_accelstat_and_nvidia_smi(check, accelstat, tmp_path):
    rows = table(check("--seconds=10").stdout)
    verdicts = [cells[1] for (_, figure), cells in rows.items() if figure.startswith("verdict")]
    assert verdicts == ["yes", "yes", "yes", "yes", "no", "yes", "no"]
    for case in ("30 %", "80 %", "holds memory", "short burst"):
        assert rows[case, "device busy"][-1] == rows[case, "process busy"][-1] == "ok", case
    assert rows["80 %", "memory"] == ["-", "32.0 MiB", "32.0 MiB", "ok"]
    assert rows["80 %", "power"][-1] == "ok"
    resident = rows["cost of serve", "resident memory"]
    ours, theirs = (float(cell.split()[0]) for cell in resident[1:3])
    assert 0 < theirs < ours / 2  # The fake nvidia-smi is only a shell.
    captured = accelstat.snapshot(f"--from_capture={tmp_path}/capture.txt")
    assert len(captured["processes"]) == 2


def test_a_driver_that_counts_half_of_the_work_fails_the_check(check):
    result = check("--seconds=6", "--skip-cost", share=0.5)
    rows = table(result.stdout)
    assert rows["80 %", "device busy"][-1] == rows["80 %", "process busy"][-1] == "WRONG"
    assert result.returncode == 3


@pytest.mark.parametrize(
    "flag, variables, cause",
    [
        ("--seconds=6", {"FAKE_TORCH_NO_GPU": "1"}, "finds no CUDA, ROCm, XPU or MPS device"),
        ("--seconds=6", {"ACCELSTAT_PROBES": "host"}, "accelstat lists no GPU"),
        ("--device=gpu7", {}, "accelstat lists no gpu7"),
        ("--accelstat=/missing", {}, "cannot run /missing"),
        ("--capture=torch", {}, "torch exists"),
        ("--seconds=1", {}, "between 6 and 3600"),
    ],
)
def test_a_check_that_cannot_start_says_why(check, flag, variables, cause):
    result = check(flag, **variables)
    assert result.returncode in (1, 2) and cause in result.stderr
    assert "Traceback" not in result.stderr
