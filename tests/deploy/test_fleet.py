"""Runs every query of the dashboards and the rules, in a real Prometheus on the simulated fleet."""

import math
import re
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from ..e2e.programs import Accelstat
from ..simulator.device import GIB, MIB
from .boards import BOARDS, expression, substitute, grafana_data, panels, variables
from .fleet import WINDOW_SECONDS, rules, scrape_fleet

pytestmark = pytest.mark.linux
NEED_KUBERNETES = ("Cores by namespace", "Core-hours by pod")
# This is 2 s of the window. Several counts move only once a second, and a rule may run while the
# latest scrape is still under way.
TOLERANCE = 0.05


@pytest.fixture(scope="module")
def servers(request, tmp_path_factory):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as root, ExitStack() as cleanup:
        accelstat = Accelstat(Path(request.config.getoption("--binary")).resolve(), cleanup)
        yield scrape_fleet(accelstat, Path(root), tmp_path_factory.mktemp("fleet"), cleanup)


@pytest.fixture(params=["kubernetes", "plain"])
def server(request, servers):
    return servers[request.param]


@pytest.fixture
def cluster(servers):
    return servers["kubernetes"]


def assert_accurate(found, truth):
    """Compares floats within TOLERANCE. An integer is a count or a size, and must be exact."""
    shown = {key: found.get(key) for key in truth}
    errors = [abs(shown[k] / v - 1) for k, v in truth.items() if v and shown[k] is not None]
    print(f"worst error: {max(errors, default=0):.2%}")
    near = {k: pytest.approx(v, rel=TOLERANCE) for k, v in truth.items() if isinstance(v, float)}
    assert shown == truth | near


@pytest.mark.parametrize("board", BOARDS)
def test_every_query_returns_data_with_distinct_legends(board, server, cluster):
    choices = [{"node": n} for n in server.instances.values()] if board == "node" else [{}]
    span = {"start": server.time - 5, "end": server.time, "step": 1}
    empty = set()
    for panel in panels(board):
        for query in panel["targets"]:
            found = []
            for choice in choices:
                text = substitute(board, query["expr"], **choice)
                if query.get("instant"):
                    rows = server.rows(text)
                    found += [row["value"] for row in rows]
                    assert panel["type"] != "stat" or len(rows) <= 1, panel["title"]
                    continue
                rows = server.api("query_range", query=text, **span)["result"]
                found += [value for row in rows for value in row["values"]]
                legend = query["legendFormat"]
                names = [
                    re.sub("{{(.*?)}}", lambda m: r["metric"].get(m[1], ""), legend) for r in rows
                ]
                assert len(set(names)) == len(names), (panel["title"], names)
            assert all(math.isfinite(float(value)) for _, value in found), panel["title"]
            if not found:
                empty.add((panel["title"], query["refId"]))
    assert {e for e in empty if server is cluster or e[0] not in NEED_KUBERNETES} == set()


@pytest.mark.parametrize("board", BOARDS)
def test_every_variable_has_its_choices(board, server, cluster):
    neuron = board == "neuron"
    nodes = ["inf2", "trn2"] if neuron else server.instances
    for variable in variables(board):
        text = substitute(
            board,
            variable["query"],
            **({"node": server.instances["arc"]} if board == "node" else {}),
        )
        series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", text).groups()
        found = set(server.api(f"label/{label}/values", **{"match[]": series}))
        if label == "instance":
            assert found == {server.instances[node] for node in nodes}
        elif label == "namespace":
            assert found == ({"ml", "home", "training"} if server is cluster else set())
        elif label == "pod":
            assert len(found) == (6 if server is cluster else 0)
        else:
            assert {"device": "neuron1" if neuron else "gpu1", "process": "ollama"}[label] in found


BUSY = {
    "laptop gpu0": 0.72,
    "laptop npu0": 0.35,
    "old-laptop gpu0": 0.72,
    "arc gpu0": 0.6,
    "arc gpu1": 0.5 + 0.3,
    "h100 gpu0": 0.6,
    "strix gpu0": 0.82,
    "strix npu0": 0.4,
    "inf2 neuron0": (0.75 + 0.4) / 2,
    "trn2 neuron0": (0.9 + 0.7) / 4,
    "trn2 neuron1": 0,
    "genio gpu0": 0.12,
    "genio apu0": 0.5,
    "genio-350 gpu0": 0.12,
    "phone gpu0": 0.35,
    "phone apu0": 0.3,
    "mac gpu0": 0.66,
    "mac ane0": 0.4,
}
ARC_WATTS = 35 + 155 * 0.6 + 20 + 130 * 0.8
LAPTOP_WATTS = 0.1 + 15.9 * 0.72 + 0.4 + 6 * 0.35
H100_WATTS = 70 + 630 * (0.08 + 0.92 * 0.6)
STRIX_WATTS = 1.5 + 60 * 0.82 + 4 * 0.4
MAC_WATTS = 12 * 0.66 + 5 * 0.4
ARC_CPUS = 1.1 + 0.4 + 0.2 + 2.5
NEURON_BYTES = (2 + 1 + 2) * 300 * MIB + 4 * 64 * MIB

# Each entry has a dashboard, the selected node, and the true value of each stat panel.
STAT_PANELS = [
    (
        "fleet",
        None,
        {
            "Nodes": 12,
            "Accelerators": len(BUSY) + 3,
            "Mean busy": sum(BUSY.values()) / len(BUSY),
            "No busy figure": 3,
            "Power": H100_WATTS + ARC_WATTS + 2 * LAPTOP_WATTS + 14 + STRIX_WATTS + MAC_WATTS,
            "Probes down": 0,
        },
    ),
    ("fleet", "inf2", {"Accelerators": 1, "No busy figure": 0, "Power": None}),
    (
        "node",
        "arc",
        {
            "Busiest accelerator": 0.8,
            "CPU": ARC_CPUS / 16,
            "DRAM used": 2 * GIB + 5 * 200 * MIB,
            "Accelerator power": ARC_WATTS,
        },
    ),
    (
        "workloads",
        "arc",
        {
            "Workloads": 3,
            "Cores busy": 0.6 + 0.5 + 0.3,
            "CPUs busy": ARC_CPUS,
            # Each of the five clients also has 2 MiB of system memory.
            "Memory held (estimate)": (11 + 7) * GIB + (1500 + 260 + 5 * 2) * MIB,
        },
    ),
    (
        "neuron",
        None,
        {
            "NeuronCores": 2 + 8,
            "Mean busy": (0.75 + 0.4 + 0.9 + 0.7) / 10,
            "Device memory used": NEURON_BYTES,
            "Completed runs": 800.0 + 120 + 12,
        },
    ),
]


@pytest.mark.parametrize("board, node, truth", STAT_PANELS)
def test_the_stat_panels_are_accurate(board, node, truth, server):
    choice = {"node": server.instances[node]} if node else {}
    found = {t: server.values(expression(board, t, **choice)).get("") for t in truth}
    assert_accurate(found, truth)


def test_every_stat_panel_is_checked():
    shown = {(b, p["title"]) for b in BOARDS for p in panels(b) if p["type"] == "stat"}
    assert shown == {(board, title) for board, _, truth in STAT_PANELS for title in truth}


def test_a_device_that_is_only_awake_is_not_drawn_as_busy(server):
    for title, index in (("Busy", 0), ("Devices", 0)):
        found = server.values(expression("fleet", title, index), "instance", "device")
        assert found.keys() == BUSY.keys()
        assert_accurate(found, BUSY)
    for title, index in (("Awake, where busy is unknown", 0), ("Devices", 1)):
        found = server.values(expression("fleet", title, index), "instance", "device")
        assert found == pytest.approx({"old-laptop npu0": 1, "mini-pc gpu0": 1}, rel=TOLERANCE)


def test_grafana_joins_each_tables_queries_into_one_row_per_key(server, cluster):
    queried = {
        panel["title"]: {
            "panel": panel,
            "results": [server.rows(substitute(board, t["expr"])) for t in panel["targets"]],
        }
        for board in BOARDS
        for panel in panels(board)
        if panel["type"] == "table"
    }
    tables = dict(zip(queried, grafana_data("tables", list(queried.values()))))

    def row(title, node, **cells):
        cells["instance"] = server.instances[node]
        (found,) = (row for row in tables[title] if cells.items() <= row.items())
        return found

    assert len(tables["Devices"]) == len(BUSY) + 3
    npu = row("Devices", "old-laptop", device="npu0")
    assert list(npu)[:5] == ["instance", "device", "model", "Busy", "Awake"]
    assert (npu["Busy"], npu["Awake"][-1], npu["Temperature"]) == ("-", "%", "52 °C")
    npu = row("Devices", "laptop", device="npu0")
    assert (npu["Awake"], npu["Memory"], npu["Memory (estimate)"]) == ("-", "812 MiB", "-")
    whisper = row("Processes", "laptop", process="whisper")
    assert (whisper["Model engines"], whisper["Memory"]) == ("-", "812 MiB")
    assert float(row("Processes", "arc", process="ovms")["Model engines"]) == pytest.approx(
        0.3, rel=TOLERANCE
    )
    assert row("Alerts", "arc", device="gpu0")["alertname"] == "AccelThrottled"
    assert len(tables["Core-hours by pod"]) == (6 if server is cluster else 0)
    assert not [name for rows in tables.values() for r in rows for name in r if "Value" in name]


def test_estimates_are_labelled(server):
    def notes(title, node, *labels):
        return set(server.values(expression("node", title, node=server.instances[node]), *labels))

    assert notes("Accelerator memory", "laptop", "device", "note") == {"gpu0 (estimate)", "npu0"}
    assert notes("Engines busy", "mac", "device", "note") == {"gpu0 (sum of processes)", "ane0"}
    busy = notes("Engines busy", "laptop", "engine", "note")
    assert {"compute (sum of processes)", "npu"} < busy
    assert "compute (at least)" in notes("Engines busy", "mini-pc", "engine", "note")


def test_a_stalled_count_is_not_drawn_as_an_idle_workload(server):
    node = server.instances["mini-pc"]
    assert server.values(expression("workloads", "Model engines by workload", node=node)) == {}
    assert server.values(expression("workloads", "Processes", 2, node=node)) == {"": 1}


def test_neurons_cores_and_latency_are_accurate(server):
    cores = server.values(expression("neuron", "Busy by core"), "instance", "core")
    truth = {"inf2 0": 0.75, "inf2 1": 0.4, "trn2 0": 0.9, "trn2 1": 0.7, "trn2 7": 0}
    assert_accurate(cores, truth)
    latency = expression("neuron", "Total latency", node=server.instances["trn2"])
    assert_accurate(server.values(latency, "percentile"), {"p50": 0.9 / 12, "p99": 1.6 * 0.9 / 12})


def test_a_pod_can_be_selected(cluster):
    text = expression("workloads", "Cores busy", namespace="ml", pod="llm-0", device="gpu1")
    assert_accurate(cluster.values(text), {"": 0.5})


def test_core_hours_are_accurate(cluster):
    # worker-0 asks for a device of four cores. The pod that has ended reserves nothing.
    reserved = {"llm-0": 2, "embed-5d9c7-x2k8p": 1, "frigate-0": 1, "bert-0": 1, "worker-0": 4}
    used = {"llm-0": 1.1, "embed-5d9c7-x2k8p": 0.3, "frigate-0": 0, "bert-0": 0.75, "worker-0": 1.6}
    reserved["chat-0"], used["chat-0"] = 1, 0.6
    columns = [
        {pod: cores * WINDOW_SECONDS / 3600 for pod, cores in reserved.items()},
        {pod: cores * WINDOW_SECONDS / 3600 for pod, cores in used.items()},
        {pod: used[pod] / reserved[pod] for pod in used},
    ]
    for index, truth in enumerate(columns):
        found = cluster.values(expression("workloads", "Core-hours by pod", index), "pod")
        assert found.keys() == truth.keys()
        assert_accurate(found, truth)


def test_a_pods_utilisation_is_accurate(cluster):
    truth = {
        "llm-0": 0.55,
        "chat-0": 0.6,
        "embed-5d9c7-x2k8p": 0.3,
        "frigate-0": 0,
        "bert-0": 0.75,
        "worker-0": 0.8,
    }
    assert_accurate(cluster.values("pod:accel_utilization:rate2m", "pod"), truth)
    panel = expression("workloads", "Utilisation by workload", node="arc")
    assert_accurate(cluster.values(panel, "workload"), {"llm-0": truth["llm-0"]})


def test_exactly_the_expected_alerts_fire(server, cluster):
    """Busy CPUs next to Intel's NPU, Mali, the ANE and NNAPI must not be taken for a fallback."""
    labels = ("alertname", "instance", "workload", "device")
    assert set(server.values(expression("fleet", "Alerts"), *labels)) == {
        "AccelWorkloadOnCPU arc " + ("frigate-0" if server is cluster else "frigate"),
        "AccelWorkloadOnCPU laptop ollama",
        "AccelWorkloadOnCPU old-laptop ollama",
        "AccelThrottled arc gpu0",
        "AccelNoBusyFigure old-laptop npu0",
        "AccelNoBusyFigure genio-350 apu0",
    }


def test_every_rule_runs_and_every_series_that_it_names_exists(server, cluster):
    running = [rule for group in server.api("rules")["groups"] for rule in group["rules"]]
    assert [rule["health"] for rule in running] == ["ok"] * len(rules())
    for rule in running:
        if rule["type"] == "recording" and (
            server is cluster or not rule["name"].startswith("pod")
        ):
            assert server.rows(rule["name"]), rule["name"]
        for selector in re.findall(r"(?<![\w:])accel_\w+(?:{.*?})?", rule["query"]):
            if server is cluster or 'pod!=""' not in selector:
                assert server.rows(selector), selector
        for alert in rule.get("alerts", ()):
            assert alert["labels"]["instance"] in alert["annotations"]["description"]


def test_each_alert_matches_a_healthy_fleet_when_its_threshold_is_inverted(cluster):
    """An alert could otherwise stay quiet only because the labels of its series never match."""
    inverted = {
        "AccelDeviceHeldButIdle": ("< 0.01", "< 2"),
        "AccelPodHoldsIdleShare": (") > 0.01", ") > 9"),
        "AccelHostThermalPressure": (">= 2", ">= 0"),
        "AccelMemoryNearlyFull": ("> 0.95", "> 0"),
        "AccelSharedMemoryNearlyFull": ("> 0.95", "> 0"),
        "AccelHardwareErrors": ("> 0", ">= 0"),
        "AccelDeviceUnhealthy": ("== 1", "== 0"),
        "AccelDeviceMissing": ("== 0", "== 1"),
        "AccelExecutionErrors": ("> 0", ">= 0"),
        "AccelProbeDown": ("< 0.5", "> 0.5"),
        "AccelExporterDown": ("== 0", "== 1"),
    }
    for rule in rules():
        if "alert" in rule:
            text = rule["expr"].replace(*inverted.get(rule["alert"], ("", "")))
            assert cluster.rows(text), rule["alert"]
