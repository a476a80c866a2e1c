"""The simulated Neuron nodes."""

import json
import re
from collections import Counter

import pytest
from pytest import approx

from ..simulator.neuron import MODEL_BYTES, TENSOR_BYTES
from .programs import Metrics, assert_promtool_accepts, eventually


def test_two_applications_on_different_cores_both_show(accelstat, simulate, root):
    table = accelstat.output("--rootfs", root, variables=simulate("inf2").variables)
    assert "core 0: 75%  core 1: 40%" in table
    assert re.search(
        r"serve\.py +neuron0 +neuroncore 75% .*\n +pod ml/bert-0 +container server +tag bert", table
    )
    assert re.search(r"embed\.py +neuron0 +neuroncore 40%", table)


def test_process_that_leaves_the_monitor_keeps_its_cpu_series(accelstat, simulate, root):
    machine = simulate("inf2")
    server = accelstat.serve(
        "--rootfs", root, f"--neuron_monitor={machine.variables['ACCELSTAT_NEURON_MONITOR']}"
    )
    server.until("accel_executions_total", tag="bert")
    report = json.loads((root / "neuron-report").read_text()) | {"neuron_runtime_data": []}
    with machine.lock:
        machine.tree.write("/neuron-report", json.dumps(report))
    server.metrics_when(lambda m: m.by("tag", "accel_process_attached").get("bert") == 0)

    def cpu_seconds():
        return server.metrics().total("accel_process_cpu_seconds_total", tag="bert", pod="bert-0")

    before = cpu_seconds()
    eventually(lambda: cpu_seconds() > before + 4)  # For longer than the application lingers.
    assert server.metrics().value("accel_device_utilization_ratio") == 0


def test_trn2_stays_under_5000_series_and_its_tree_adds_up(accelstat, simulate, root):
    monitor = simulate("trn2").variables
    text = accelstat.output("--rootfs", root, "--format=prometheus", variables=monitor)
    metrics = Metrics(text)
    print(len(metrics.samples), "series")
    assert len(metrics.samples) < 5000
    assert metrics.total("accel_models_loaded") == 640
    assert (
        metrics.value(
            "accel_process_busy_seconds_total", core="63", device="neuron15", pod="worker-31"
        )
        > 0
    )
    assert (
        metrics.value(
            "accel_hardware_errors_total", device="neuron5", error_type="mem_ecc_corrected"
        )
        == 3
    )
    assert_promtool_accepts(text)

    snapshot = accelstat.snapshot("--rootfs", root, variables=monitor)
    cores, models = Counter(), Counter()
    for process in snapshot["processes"]:
        for part in process["memory_categories"]:
            cores[part.get("device"), part.get("core")] += part["bytes"]
        for model in process["models"]:
            models[model["device"], model["core"]] += model["device_bytes"]
    assert set(models.values()) == {10 * MODEL_BYTES} and len(models) == 64
    assert all(cores[place] == held + TENSOR_BYTES for place, held in models.items())
    for device in snapshot["devices"]:
        held = sum(count for (name, _), count in cores.items() if name == device["device"])
        assert device["memory"][0]["used_bytes"] == held


def test_without_the_monitor_sysfs_gives_the_same_cores(accelstat, simulate, root):
    simulate("trn2")
    snapshot = accelstat.snapshot("--rootfs", root, "--interval=3s", variables={"PATH": ""})
    engines = snapshot["devices"][15]["engines"]
    assert [(e["core"], e["basis"]) for e in engines] == [(n, "measured") for n in range(60, 64)]
    assert [e["busy_ratio"] for e in engines] == approx([0.6, 0.8, 0.59, 0.8], rel=0.25)
    assert {p["pod"] for p in snapshot["processes"]} == {f"worker-{rank}" for rank in range(32)}


@pytest.mark.parametrize("name", ["inf2", "trn2"])
def test_table_fits_the_screen(accelstat, simulate, root, name):
    table = accelstat.output("--rootfs", root, variables=simulate(name).variables)
    assert max(map(len, table.splitlines())) <= 80 and "Failing" not in table
