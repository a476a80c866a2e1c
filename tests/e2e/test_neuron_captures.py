"""Feeds each neuron-monitor capture to the binary through a fake monitor."""

import json
import re

import pytest
from pytest import approx

from .programs import Metrics, assert_promtool_accepts, eventually

BUSY = "accel_engine_busy_seconds_total"
MEMORY = "accel_process_memory_bytes"
RUNS = "accel_executions_total"


@pytest.fixture
def replay(accelstat, stand_in, captures):
    """Returns the metrics and the snapshot after the monitor has written a whole capture."""

    def run(name, *flags):
        path = captures / "neuron" / f"{name}.jsonl"
        # A final bad line signals that all lines were read. The long interval keeps them fresh.
        flags = [*stand_in(f'cat "{path}"; echo end; exec sleep 60'), "--interval=20s", *flags]
        server = accelstat.serve(*flags, "--neuron_compat")
        metrics = server.metrics_when(lambda m: m.total("accel_probe_lost_events_total") == 1)
        own = [line for line in metrics.text.splitlines() if re.match(r"(# \w+ )?accel_", line)]
        assert_promtool_accepts("\n".join(own) + "\n")
        return metrics, json.loads(server.get("/api/snapshot").body)

    return run


def percentages(snapshot):
    return [100 * e["busy_ratio"] for device in snapshot["devices"] for e in device["engines"]]


def test_inf1_with_four_applications_of_one_tag(replay):
    metrics, snapshot = replay("monitor-inf1.xlarge-4-apps-same-tag")
    use = [2.926414908153532, 3.0803098003189486, 2.517060487060293, 2.488352186334406]
    assert percentages(snapshot) == approx(use)
    assert metrics.value(BUSY, core="0") == approx(use[0] / 100 * 5.000727893)
    assert metrics.value("accel_device_info", model="Inferentia") == 1
    assert [p["pid"] for p in snapshot["processes"]] == [20843, 21050, 21411, 21741]
    for process in snapshot["processes"]:
        assert [m["bytes"] for m in process["devices"][0]["memory"]] == [2605992, 63105088]
        assert [(m["id"], m["device_bytes"]) for m in process["models"]] == [(10001, 62547744)]
        assert process["application"] == "1" and not {"tag", "cpu_share", "cpu_seconds"} & set(
            process
        )
    assert metrics.by("location", MEMORY) == {"system": 10423968, "device": 252420352}
    assert metrics.value(RUNS, result="completed") == 187
    assert metrics.value("accel_models_loaded") == 4

    assert metrics.by("usage_type", "system_vcpu_usage_ratio") == approx(
        {"user": 0.2391, "system": 0.0499}
    )
    assert [
        100 * s.value for s in metrics.find("neuroncore_utilization_ratio", runtime_tag="1")
    ] == approx(use)
    assert metrics.value("execution_status_total", status_type="completed") == 187
    assert metrics.value("neuron_runtime_memory_used_bytes", memory_location="host") == 10423968
    assert not metrics.find("neuron_runtime_vcpu_usage_ratio")


def test_trn1_training_counts_both_lines(replay):
    metrics, snapshot = replay("monitor-trn1.2xlarge-training")
    assert percentages(snapshot) == approx([1.3128372400154966, 0])
    assert metrics.value(BUSY, core="0") == approx(
        (1.3560819560861623 + 1.3128372400154966) / 100, rel=1e-3
    )
    assert list(metrics.by("core", "accel_process_busy_seconds_total")) == ["0"]
    assert not metrics.find("accel_engine_flops_total")
    assert metrics.by("location", MEMORY) == {"system": 612179968, "device": 102298328}
    assert metrics.value(RUNS, result="completed") == 520
    assert metrics.value("accel_execution_errors_total", error_type="generic") == 47441
    assert metrics.value("accel_process_cpu_seconds_total", mode="user") == approx(
        (18.99 + 19.44) / 100 * 8, rel=1e-3
    )
    (process,) = snapshot["processes"]
    assert (process["pid"], process["cpu_share"]) == (
        16851,
        approx({"user": 0.1944, "system": 0.0396}),
    )
    assert sum(c["bytes"] for c in process["memory_categories"] if c.get("core") == 1) == 32768
    assert [(len(m["name"]), m["device_bytes"]) for m in process["models"]] == [(255, 151936)] * 2
    assert "MODULE" not in metrics.text

    assert metrics.value("execution_status_total", status_type="completed") == 520
    assert metrics.by("usage_type", "system_vcpu_usage_ratio") == approx(
        {"user": 0.1673, "system": 0.0307}
    )
    assert metrics.by("usage_type", "neuron_runtime_vcpu_usage_ratio") == approx(
        {"user": 0.1944, "system": 0.0396}
    )
    assert metrics.value("system_vcpu_count") == 8


def test_idle_trn1_has_zeros(replay):
    metrics, snapshot = replay("monitor-trn1.2xlarge-idle-first-line")
    assert snapshot["processes"] == []
    for name in (BUSY, "accel_engine_flops_total"):
        assert metrics.by("core", name, device="neuron0") == {"0": 0, "1": 0}
    assert metrics.value("accel_device_info", model="Trainium1") == 1
    assert metrics.value("accel_memory_total_bytes") == 34359738368
    assert metrics.value("accel_memory_used_bytes") == 0
    assert metrics.by("neuroncore", "neuroncore_utilization_ratio") == {"0": 0, "1": 0}
    assert metrics.value("system_memory_used_bytes") == 1284890624
    assert metrics.value("system_memory_total_bytes") == 33110204416


def test_trn1n_places_cores_and_models_on_their_devices(replay, captures):
    metrics, snapshot = replay("monitor-trn1n.32xlarge-8-apps")
    assert [d["device"] for d in snapshot["devices"]] == [f"neuron{n}" for n in range(16)]
    use = [n / 100 if n < 8 else 0 for n in range(32)]
    assert [
        metrics.total("neuroncore_utilization_ratio", neuroncore=str(n)) for n in range(32)
    ] == approx(use)
    # This is a monitor's first line, which covers milliseconds: it adds time but has no ratio.
    line = json.loads((captures / "neuron/monitor-trn1n.32xlarge-8-apps.jsonl").read_text())
    groups = [app["report"]["neuroncore_counters"] for app in line["neuron_runtime_data"]]
    for n in range(32):
        users = [g for g in groups if g["neuroncores_in_use"][str(n)]["neuroncore_utilization"]]
        seconds = sum(use[n] * group["period"] for group in users)
        assert metrics.value(BUSY, core=str(n), device=f"neuron{n // 2}") == approx(seconds)
    assert not metrics.find("accel_device_utilization_ratio")
    assert metrics.total(MEMORY, location="system") == 57664544
    assert metrics.total(MEMORY, location="device") == 76300508376
    assert metrics.total("accel_models_loaded") == 160
    assert not metrics.find("accel_execution_latency_percentile_seconds")
    processes = {process["pid"]: process for process in snapshot["processes"]}
    assert processes[784315]["application"] == "535"
    assert {(m["device"], m["core"]) for m in processes[784321]["models"]} == {("neuron1", 3)}
    parts = [c for p in processes.values() for c in p["memory_categories"]]
    assert sum(c["bytes"] for c in parts if c.get("core") == 0) == 9534166027
    assert (
        metrics.value(
            "accel_hardware_errors_total", device="neuron3", error_type="mem_ecc_corrected"
        )
        == 2
    )
    assert (
        metrics.total("accel_hardware_errors_total")
        == metrics.total("hardware_ecc_events_total")
        == 14
    )


def test_busy_inf2(replay):
    metrics, snapshot = replay("monitor-inf2.xlarge-busy-reassembled")
    assert percentages(snapshot) == approx([89.40087251059674, 0])
    assert snapshot["devices"][0]["engines"][0]["flops"]["per_second"] == 875590474948
    assert metrics.value("accel_engine_flops_total", core="0") == approx(875590474948 * 1.000665759)
    assert metrics.value("accel_engine_info", core="0", engine="neuroncore", basis="sampled") == 1
    assert metrics.value(RUNS, result="completed") == 816
    assert not metrics.find("accel_execution_errors_total", error_type="generic")
    assert metrics.by(
        "scope", "accel_execution_latency_percentile_seconds", percentile="p50"
    ) == approx({"device": 0.0011217594146728516}, rel=1e-12)
    assert metrics.by("location", MEMORY) == {"system": 1166249984, "device": 141649980}
    assert metrics.total("accel_process_memory_category_bytes", location="device") == 139893244
    (process,) = snapshot["processes"]
    assert process["models"][0]["device_bytes"] == 37229696
    assert process["cpu_share"] == approx({"user": 0.1457, "system": 0.108})


@pytest.mark.parametrize("name", ["doc-monitor-1.x", "doc-monitor-2.0-rtd-address"])
def test_daemon_is_an_application_named_by_its_address(replay, name):
    metrics, snapshot = replay(name, "--neuron_rtd=unix:/run/neuron.sock")
    assert percentages(snapshot) == approx([42.01, 42.02, 42.03, 42.04])
    assert metrics.value(RUNS, result="completed", process="unix:/run/neuron.sock") == 123
    assert metrics.by("location", MEMORY) == {"system": 1000000, "device": 2000000}
    assert metrics.value("accel_hardware_errors_total", error_type="mem_ecc_corrected") == 0
    (process,) = snapshot["processes"]
    assert not {"pid", "tag"} & set(process)
    assert [(m["id"], m["core"], m["device_bytes"]) for m in process["models"]] == [
        (10234, 2, 500000)
    ]


def test_trn2_has_logical_cores_and_a_pod(replay):
    metrics, snapshot = replay("doc-monitor-trn2-lnc2-k8s")
    assert percentages(snapshot) == approx([42.01, 42.02] + [0] * 62)
    assert metrics.value(BUSY, device="neuron15", core="63") == 0
    assert snapshot["devices"][0]["engines"][0]["flops"]["per_second"] == 1234567891011
    assert [(m["device"], m["core"]) for m in snapshot["processes"][0]["models"]] == [
        ("neuron12", 48)
    ]
    assert (
        metrics.value(
            RUNS, result="completed", tag="my_app_1", namespace="n0", pod="p0", container="c0"
        )
        == 123
    )


def test_compat_has_the_official_families_and_labels(accelstat, simulate, root, captures):
    monitor = simulate("inf2").variables
    ours = accelstat.output(
        "--rootfs", root, "--format=prometheus", "--neuron_compat", variables=monitor
    )
    official = (captures / "neuron" / "metrics-official-inf1.xlarge.prom").read_text()

    def shape(text):
        types = set(re.findall(r"^# TYPE (?!accel_)(.*)", text, re.M))
        return types, {
            (s.name, *sorted(s.labels))
            for s in Metrics(text).samples
            if not s.name.startswith("accel_")
        }

    assert shape(ours) == shape(official)
    assert len(shape(ours)[0]) == 20


def test_each_query_of_the_official_dashboard_returns_data(
    accelstat, simulate, root, captures, prometheus
):
    monitor = simulate("inf2").variables["ACCELSTAT_NEURON_MONITOR"]
    server = accelstat.serve("--rootfs", root, f"--neuron_monitor={monitor}", "--neuron_compat")
    scraper = prometheus(neuron=server.address)
    dashboard = (captures / "neuron" / "grafana-dashboard-official.json").read_text()
    queries = {json.loads(text) for text in re.findall(r'"expr": (".+")', dashboard)}
    assert len(queries) == 15
    for query in queries:
        assert eventually(lambda: scraper.query(query)), query
    assert eventually(lambda: scraper.query("count(neuroncore_utilization_ratio > 0)")) == [2]
