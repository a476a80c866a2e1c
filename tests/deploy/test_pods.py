"""Runs the DaemonSet's containers on simulated nodes, and scrapes them as the monitors would."""

import json
import re
import ssl
import subprocess
import time
import urllib.parse

import pytest
import yaml

from ..e2e.programs import eventually, fetch, free_port, start
from ..simulator.nvml import FOLDER
from .chart import CHECKOUT, EKS, EKS_SYSFS, NVIDIA, ON, SECURED, UNPRIVILEGED, VARIANTS
from .chart import one, pod_of, render
from .kubelet import Pod

LLM = {"namespace": "ml", "pod": "llm-0", "container": "server"}
BERT = {"namespace": "ml", "pod": "bert-0", "container": "server"}
# Numbered in linux/capability.h.
DAC_READ_SEARCH, SYS_PTRACE, PERFMON = 1 << 2, 1 << 19, 1 << 38


@pytest.fixture
def run_pod(accelstat, simulate, tmp_path):
    def run(values, machine, change=lambda spec: None, **options):
        spec = pod_of(render(values))
        change(spec)
        return Pod(spec, simulate(machine), accelstat, tmp_path, **options)

    return run


def series(metrics):
    return {(sample.name, *sorted(sample.labels.items())) for sample in metrics.samples}


def test_full_mode_gives_each_pods_load(run_pod):
    pod = run_pod({}, "arc-node")
    busy = LLM | {"device": "gpu0", "engine": "compute"}
    eventually(lambda: pod.metrics().total("accel_process_busy_seconds_total", **busy) > 0)
    metrics = pod.metrics()
    assert metrics.total("accel_process_memory_bytes", location="device", **LLM) == (11 + 7) << 30
    assert set(metrics.by("probe", "accel_probe_up").values()) == {1}
    status = pod.status()
    assert int(status["CapEff"], 16) == DAC_READ_SEARCH | SYS_PTRACE | PERFMON
    assert status["NoNewPrivs"] == "1"


@pytest.mark.parametrize("machine", ["arc-node", "155h"])
def test_mounts_leave_out_no_series_that_the_whole_host_gives(run_pod, accelstat, machine):
    pod = run_pod({}, machine)
    pod.node.keeps_processes = True
    outside = accelstat.serve("--rootfs", pod.node.tree.root)
    outside.until("accel_device_utilization_ratio")
    eventually(lambda: series(outside.metrics()) <= series(pod.metrics()))


@pytest.mark.parametrize("without", [None, "SYS_PTRACE", "DAC_READ_SEARCH"])
def test_each_capability_is_needed_to_see_another_users_process(run_pod, without):
    """Uses the real kernel's /proc. The device is a plain file in the workload's own /dev."""

    def take_away(spec):
        if without:
            spec["containers"][0]["securityContext"]["capabilities"]["add"].remove(without)

    holder = "setpriv --reuid=1000 --regid=1000 --clear-groups sleep 600 3<>/dev/neuron0"
    workload = f"unshare --mount sh -ec 'mount -t tmpfs tmpfs /dev; exec {holder}'"
    pod = run_pod(EKS_SYSFS | {"watch": ["sleep"]}, "inf2", take_away, workload=workload)
    pod.until("accel_process_cpu_seconds_total", process="sleep")

    def verdict():
        processes = json.loads(pod.get("/api/snapshot")[1])["processes"]
        return [(bool(p.get("devices")), bool(p.get("unreadable"))) for p in processes]

    eventually(lambda: verdict() == [(False, True) if without else (True, False)])


@pytest.mark.parametrize(
    "machine, device, load",
    [("trn2", "neuron0", (0.9 + 0.8 + 0.89 + 0.8) / 4), ("155h", "npu0", 0.35)],
)
def test_unprivileged_mode_gives_device_totals_only(run_pod, machine, device, load):
    pod = run_pod(UNPRIVILEGED, machine)
    shown = "accel_device_utilization_ratio"
    eventually(lambda: pod.metrics().total(shown, device=device) == pytest.approx(load, abs=0.03))
    metrics = pod.metrics()
    assert metrics.value("accel_memory_used_bytes", device=device) > 0
    assert metrics.value("accel_host_memory_total_bytes") > 0
    assert not [s for s in metrics.samples if {"process", "pod"} & set(s.labels)]
    status = pod.status()
    assert (status["Uid"].split()[1], int(status["CapBnd"], 16)) == ("65534", 0)


def test_unprivileged_mode_does_not_report_a_busy_gpu_as_idle(run_pod):
    """Without the PMU, a GPU's load is the sum over processes, and this mode sees none."""
    metrics = run_pod(UNPRIVILEGED, "arc-node").until("accel_awake_seconds_total", device="gpu0")
    assert not metrics.find("accel_engine_busy_seconds_total")
    assert not metrics.find("accel_device_utilization_ratio")


@pytest.mark.loads_libraries
def test_nvidia_values_give_each_pods_load_until_the_driver_is_released(run_pod):
    def add_library(spec):  # As NVIDIA's container runtime would.
        spec["volumes"].append({"name": "nvml", "hostPath": {"path": FOLDER}})
        (container,) = spec["containers"]
        container["volumeMounts"].append({"name": "nvml", "mountPath": "/driver"})
        container["env"].append({"name": "LD_LIBRARY_PATH", "value": "/driver"})

    pod = run_pod(NVIDIA, "h100-node", add_library)
    eventually(lambda: pod.metrics().total("accel_process_busy_seconds_total", pod="chat-0") > 0)
    pod.node.tree.write("/run/accelstat/release-nvidia", b"")
    eventually(lambda: not pod.node.devices[0].nvml.count("open"))


def test_eks_values_start_the_monitor_in_its_image(run_pod):
    pod = run_pod(EKS | {"neuron": EKS["neuron"] | {"compat": True}}, "inf2")
    eventually(lambda: pod.metrics().total("accel_executions_total", **BERT) > 0)
    metrics = pod.metrics()
    assert metrics.value("accel_models_loaded", **BERT) == 2
    assert metrics.total("neuroncore_utilization_ratio", runtime_tag="bert") == 0.75


def test_eks_values_work_from_sysfs_without_the_monitor(run_pod):
    pod = run_pod(EKS_SYSFS, "trn2")
    eventually(lambda: pod.metrics().total("accel_engine_busy_seconds_total", core="63") > 0)
    metrics = pod.metrics()
    assert metrics.value("accel_process_attached", pod="worker-31", device="neuron15") == 1
    assert metrics.value("accel_probe_up", probe="neuron") == 1
    assert not metrics.find("accel_executions_total")


def test_largest_node_stays_within_the_memory_request(run_pod):
    pod = run_pod(EKS, "trn2")
    pod.until("accel_executions_total")
    for _ in range(64):  # Enough to reach each of the server's threads.
        assert [pod.get(path)[0] for path in ("/metrics", "/api/snapshot")] == [200, 200]
        time.sleep(0.1)  # After this long, a scrape takes a new sample.
    request = pod_of(render({}))["containers"][0]["resources"]["requests"]["memory"]
    assert int(pod.status()["VmHWM"].removesuffix("kB")) < int(request.removesuffix("Mi")) * 1024


def test_customised_flags_reach_the_binary(run_pod):
    values = {k: v for k, v in VARIANTS["customised"].items() if k not in ("image", "tls")}
    metrics = run_pod(values, "155h").until("accel_process_cpu_seconds_total", process="ollama")
    assert "pid" in metrics.find("accel_process_cpu_seconds_total")[0].labels


def make_secrets(folder, token):
    subprocess.run(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out crt"
        " -subj /CN=test -addext subjectAltName=DNS:accelstat.accelstat.svc".split(),
        cwd=folder,
        check=True,
    )
    certificate, key = (folder / "crt").read_text(), (folder / "key").read_text()
    tls = {"tls.crt": certificate, "tls.key": key, "ca.crt": certificate}
    return {"certificate": tls, "bearer": {"word": token}}


@pytest.mark.parametrize("mode", ["full", "unprivileged"])
def test_secrets_guard_the_metrics_and_rotate(run_pod, tmp_path, mode):
    old, new = "old" * 8, "new" * 8
    pod = run_pod(SECURED | {"mode": mode}, "arc-node", secrets=make_secrets(tmp_path, old))
    assert [pod.get("/metrics", token)[0] for token in (None, old, new)] == [401, 200, 401]

    pod.rotate(make_secrets(tmp_path, new))
    host, port = pod.address.split(":")
    certificate = pod.secrets["certificate"]["tls.crt"]
    eventually(lambda: ssl.get_server_certificate((host, int(port))) == certificate)
    eventually(lambda: [pod.get("/metrics", token)[0] for token in (old, new)] == [401, 200])


def job_of(endpoint, secrets):
    """Returns the scrape job that the operator would make of an endpoint, without discovery."""

    def rules(key):
        def snake(name):
            return re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), name)

        return [{snake(name): value for name, value in rule.items()} for rule in endpoint[key]]

    ca, token = endpoint["tlsConfig"]["ca"]["secret"], endpoint["authorization"]["credentials"]
    return {
        "scheme": endpoint["scheme"],
        "metrics_path": endpoint["path"],
        "tls_config": {
            "server_name": endpoint["tlsConfig"]["serverName"],
            "ca_file": str(secrets / ca["name"] / ca["key"]),
        },
        "authorization": {"credentials_file": str(secrets / token["name"] / token["key"])},
        "relabel_configs": rules("relabelings"),
        "metric_relabel_configs": rules("metricRelabelings"),
    }


def scraped(job, address, labels, folder, cleanup):
    """Returns the labels of every series that a real Prometheus scrapes from one target."""
    target = {"job_name": "accelstat", "static_configs": [{"targets": [address], "labels": labels}]}
    config = {"global": {"scrape_interval": "2s"}, "scrape_configs": [job | target]}
    (folder / "prometheus.yml").write_text(json.dumps(config))
    listen = f"127.0.0.1:{free_port()}"
    files = ["--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    start(cleanup, ["prometheus", f"--web.listen-address={listen}", *files], cwd=folder)
    url = f"http://{listen}/api/v1/query?query=" + urllib.parse.quote('{__name__=~"accel_.+"}')
    rows = eventually(
        lambda: (reply := fetch(url)).code == 200 and json.loads(reply.body)["data"]["result"]
    )
    return [row["metric"] for row in rows]


def assert_labelled_by_workload_and_node(rows):
    assert {(row["node"], row["instance"]) for row in rows} == {("node-1", "node-1")}
    assert not [name for row in rows for name in row if name.startswith("exported_")]
    for row in rows:
        assert {"namespace", "pod", "container"}.isdisjoint(row) == ("process" not in row)
    assert any(LLM.items() <= row.items() for row in rows)
    assert [row["hostname"] for row in rows if "hostname" in row] == ["node-1"]


@pytest.mark.parametrize(
    "value, kind, key",
    [
        ("serviceMonitor", "ServiceMonitor", "endpoints"),
        ("podMonitor", "PodMonitor", "podMetricsEndpoints"),
    ],
)
def test_monitor_scrapes_with_tls_and_token(run_pod, tmp_path, cleanup, value, kind, key):
    secrets = make_secrets(tmp_path, "token" * 5)
    for name, data in secrets.items():
        (tmp_path / name).mkdir()
        for file, text in data.items():
            (tmp_path / name / file).write_text(text)
    values = SECURED | {value: ON}
    pod = run_pod(values, "arc-node", secrets=secrets)
    (endpoint,) = one(kind, render(values))["spec"][key]
    by_operator = {"namespace": "accelstat", "pod": "accelstat-x7k2p", "container": "accelstat"}
    labels = by_operator | {"__meta_kubernetes_pod_node_name": "node-1"}
    rows = scraped(job_of(endpoint, tmp_path), pod.address, labels, tmp_path, cleanup)
    assert_labelled_by_workload_and_node(rows)


def test_job_in_the_docs_scrapes_an_annotated_pod(run_pod, tmp_path, cleanup):
    page = (CHECKOUT / "docs" / "deploy.md").read_text()
    (job,) = yaml.safe_load(re.search(r"```yaml\n(- job_name.*?)```", page, re.DOTALL)[1])
    del job["kubernetes_sd_configs"]
    values = {"scrapeAnnotations": True}
    metadata = one("DaemonSet", render(values))["spec"]["template"]["metadata"]
    labels = {"__meta_kubernetes_pod_node_name": "node-1"} | {
        f"__meta_kubernetes_pod_{kind}_" + re.sub(r"\W", "_", name): value
        for kind in ("label", "annotation")
        for name, value in metadata[f"{kind}s"].items()
    }
    pod = run_pod(values, "arc-node")
    assert_labelled_by_workload_and_node(scraped(job, pod.address, labels, tmp_path, cleanup))
