"""Two real Prometheus servers scrape the real binary on each machine of the simulated fleet.

One server has the chart's relabelling, and the other has no Kubernetes labels.
"""

import http.server
import json
import re
import subprocess
import threading
import time
import urllib.parse
from pathlib import Path

import yaml

from ..e2e.programs import calm_moment, eventually, fetch, free_port, start
from ..simulator.fleet import PODS, fleet
from ..simulator.kube_state import exposition
from ..simulator.pacer import install_pacer

CHECKOUT = Path(__file__).parents[2]
RULES = CHECKOUT / "deploy" / "prometheus" / "rules.yml"
WINDOW_SECONDS = 40


def rules():
    return [
        rule for group in yaml.safe_load(RULES.read_text())["groups"] for rule in group["rules"]
    ]


def shortened_rules():
    """Returns the shipped rules with every window and `for` duration shortened for a test."""
    text = re.sub(r"\[\d+[mhd]\]", f"[{WINDOW_SECONDS}s]", RULES.read_text())
    return re.sub(r"for: \d+[mh]", "for: 3s", text)


def shipped_relabelling():
    chart = CHECKOUT / "deploy" / "helm" / "accelstat"
    values = "--set=podMonitor.enabled=true,image.repository=accelstat"
    command = ["helm", "template", "accelstat", chart, values]
    manifests = yaml.safe_load_all(subprocess.check_output(command))
    (monitor,) = (m for m in manifests if m and m["kind"] == "PodMonitor")
    (endpoint,) = monitor["spec"]["podMetricsEndpoints"]

    def converted(steps):
        return [{re.sub("([A-Z])", r"_\1", k).lower(): v for k, v in s.items()} for s in steps]

    return {
        "honor_labels": endpoint.get("honorLabels", False),
        "relabel_configs": converted(endpoint["relabelings"]),
        "metric_relabel_configs": converted(endpoint.get("metricRelabelings", [])),
    }


def serve_text(cleanup, text):
    """Serves the result of `text()` on loopback, and returns the address."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.end_headers()
            self.wfile.write(text().encode())

        def log_message(self, *_):
            pass

    server = cleanup.enter_context(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler))
    threading.Thread(target=server.serve_forever).start()
    cleanup.callback(server.shutdown)
    return f"127.0.0.1:{server.server_port}"


def run_machines(cleanup, machines):
    """Advances all machines from one thread, and less often than usual, to save CPU time."""
    stop = threading.Event()

    def run():
        while not stop.wait(0.1):
            for machine in machines.values():
                machine.tick()

    for machine in machines.values():
        machine.tick()
    thread = threading.Thread(target=run)
    thread.start()
    cleanup.callback(thread.join)
    cleanup.callback(stop.set)


class Scraper:
    def __init__(self, folder, cleanup, jobs, instances):
        """`instances` gives each node's `instance` label."""
        self.instances = instances
        self.time = None  # Once set, every query is for that moment.
        folder.mkdir()
        (folder / "rules.yml").write_text(shortened_rules())
        periods = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        config = {"global": periods, "rule_files": ["rules.yml"], "scrape_configs": jobs}
        (folder / "prometheus.yml").write_text(json.dumps(config))
        self.address = f"127.0.0.1:{free_port()}"
        command = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
        start(
            cleanup,
            [*command, f"--web.listen-address={self.address}", "--log.level=error"],
            cwd=folder,
        )
        eventually(lambda: fetch(f"http://{self.address}/-/ready").code == 200)

    def api(self, route, **parameters):
        url = f"http://{self.address}/api/v1/{route}?{urllib.parse.urlencode(parameters)}"
        response = json.loads(fetch(url).body)
        assert response["status"] == "success", (response, parameters)
        return response["data"]

    def rows(self, expression):
        return self.api("query", query=expression, time=self.time or time.time())["result"]

    def values(self, expression, *labels):
        """Returns the values keyed by `labels`, with `instance` replaced by the node's name."""
        names = {instance: node for node, instance in self.instances.items()}
        found = {}
        for row in self.rows(expression):
            metric = row["metric"] | {"instance": names.get(row["metric"].get("instance"))}
            key = " ".join(filter(None, map(metric.get, labels)))
            assert key not in found, key
            found[key] = float(row["value"][1])
        return found


def target(address, **labels):
    return {"targets": [address], "labels": labels}


def scrape_fleet(accelstat, root, folder, cleanup):
    """Returns the two servers, by name, once their rules have a full window of data."""
    machines = fleet(root)
    run_machines(cleanup, machines)
    nodes = {}
    for name, machine in machines.items():
        flags = ["--rootfs", machine.tree.root, "--watch=ollama"]
        variables = machine.variables | install_pacer(accelstat.binary, machine.tree.root)
        nodes[name] = accelstat.serve(*flags, variables=variables).address

    # No file can simulate DRAM traffic, because it comes from perf_event_open.
    began = time.monotonic()
    traffic = 'accel_host_dram_transferred_bytes_total{{direction="read"}} {}\n'
    dram = serve_text(cleanup, lambda: traffic.format(1e9 * (time.monotonic() - began)))

    def dram_job(instance):
        return {"job_name": "dram", "static_configs": [target(dram, instance=instance)]}

    # The operator labels each target with the exporter's own pod.
    own = {"namespace": "monitoring", "container": "accelstat"}
    pods = [
        target(address, __meta_kubernetes_pod_node_name=name, pod=f"accelstat-{name}", **own)
        for name, address in nodes.items()
    ]
    state = target(serve_text(cleanup, lambda: exposition(PODS)))
    in_cluster = [
        {"job_name": "accelstat", "static_configs": pods, **shipped_relabelling()},
        {"job_name": "kube-state-metrics", "static_configs": [state]},
        dram_job("laptop"),
    ]
    without_pods = {"action": "labeldrop", "regex": "namespace|pod"}
    plain = [
        {
            "job_name": "machines",
            "static_configs": [{"targets": list(nodes.values())}],
            "metric_relabel_configs": [without_pods],
        },
        dram_job(nodes["laptop"]),
    ]
    servers = {
        "kubernetes": Scraper(folder / "kubernetes", cleanup, in_cluster, {n: n for n in nodes}),
        "plain": Scraper(folder / "plain", cleanup, plain, nodes),
    }
    for server in servers.values():
        eventually(lambda: len(server.rows("accel_build_info")) == len(nodes))
        eventually(lambda: len(server.rows("count by (instance) (accel_executions_total)")) == 4)
    time.sleep(WINDOW_SECONDS + 7)
    for server in servers.values():
        server.time = calm_moment(server.address, WINDOW_SECONDS)
    return servers
