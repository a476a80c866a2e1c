"""Starts the programs under test, on loopback, and ends them."""

import ctypes
import json
import os
import re
import socket
import ssl
import struct
import subprocess
import time
import urllib.error
import urllib.parse
import urllib.request

from prometheus_client.parser import text_string_to_metric_families

PATIENCE_SECONDS = 60
# Whether a certificate is right is for accelstat's own client and Prometheus to test.
_direct = urllib.request.build_opener(
    urllib.request.ProxyHandler({}),
    urllib.request.HTTPSHandler(context=ssl._create_unverified_context()),
)


def eventually(attempt):
    """Returns the first result that is true. A refused connection is no result."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        try:
            if result := attempt():
                return result
        except (urllib.error.URLError, ConnectionError):
            pass
        time.sleep(0.1)
    raise AssertionError(f"still false after {PATIENCE_SECONDS} s")


def fetch(url, method="GET", **headers):
    """Returns the answer whatever its status, with its body in `body`."""
    request = urllib.request.Request(url, method=method, headers=headers)
    try:
        answer = _direct.open(request, timeout=PATIENCE_SECONDS)
    except urllib.error.HTTPError as error:
        answer = error
    with answer:
        answer.body = answer.read()
    return answer


def free_port():
    """Returns a port that refuses connections, and that the kernel gives to no one for a minute.

    The port is left in TIME_WAIT, in which a server can still bind it with SO_REUSEADDR.
    """
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with socket.create_connection(listener.getsockname()):
            listener.accept()[0].close()
        return listener.getsockname()[1]


def start(cleanup, command, **options):
    process = cleanup.enter_context(subprocess.Popen([str(part) for part in command], **options))
    cleanup.callback(process.kill)
    return process


def watch_opens(paths, cleanup):
    """Returns a function that gives those of `paths` opened or read since its last call."""
    libc, events = ctypes.CDLL(None), 0x21  # IN_OPEN and IN_ACCESS.
    notices = cleanup.enter_context(open(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0))
    watches = {libc.inotify_add_watch(notices.fileno(), bytes(p), events): p for p in paths}
    assert min(watches) > 0
    return lambda: {
        watches[event[0]] for event in struct.iter_unpack("iIII", notices.read() or b"")
    }


class Metrics:
    def __init__(self, text):
        self.text = text
        self.samples = [
            s for family in text_string_to_metric_families(text) for s in family.samples
        ]
        keys = [(sample.name, *sorted(sample.labels.items())) for sample in self.samples]
        assert len(keys) == len(set(keys)), "a series is given twice"
        self.counters = {
            k: s.value for k, s in zip(keys, self.samples) if s.name.endswith("_total")
        }

    def find(self, name, **labels):
        return [s for s in self.samples if s.name == name and labels.items() <= s.labels.items()]

    def total(self, name, **labels):
        return sum(sample.value for sample in self.find(name, **labels))

    def by(self, label, name, **labels):
        return {sample.labels.get(label): sample.value for sample in self.find(name, **labels)}

    def value(self, name, **labels):
        (sample,) = self.find(name, **labels)
        return sample.value


class Server:
    def __init__(self, process):
        self.process = process
        line = process.stderr.readline()
        assert (found := re.search(r"serving (https?)://(\S+)/metrics", line)), line
        self.scheme, self.address = found.groups()

    def get(self, path, **options):
        return fetch(f"{self.scheme}://{self.address}{path}", **options)

    def metrics(self):
        answer = self.get("/metrics")
        assert answer.code == 200
        return Metrics(answer.body.decode())

    def snapshot(self):
        return json.loads(self.get("/api/snapshot").body)

    def until(self, name, **labels):
        """The first scrape that has such a series."""
        return self.metrics_when(lambda metrics: metrics.find(name, **labels))

    def metrics_when(self, condition):
        """The first scrape that meets `condition`. The next scrape may not meet it."""
        return eventually(lambda: condition(found := self.metrics()) and found)

    def snapshot_when(self, condition):
        """The first snapshot that meets `condition`. The next snapshot may not meet it."""
        return eventually(lambda: condition(found := self.snapshot()) and found)

    def wait_for_sample(self):
        """Returns a snapshot that began after this call. A busy server answers with an old one."""
        times = set()
        # The first is old, and the second may have been under way.
        return self.snapshot_when(lambda snapshot: times.add(snapshot["time"]) or len(times) == 3)

    def stop(self):
        """Fails unless it exits cleanly, which a sanitizer's finding prevents. Returns its log."""
        self.process.terminate()
        _, text = self.process.communicate(timeout=PATIENCE_SECONDS)
        change = r"(?m)^accelstat: ((?:probe|device|hung processes:|no process hangs) .*)\n"
        complaints = re.sub(change, "", text)
        status = self.process.returncode
        assert (status, complaints) == (0, ""), f"exit status {status}: {complaints}"
        return re.findall(change, text)


class Accelstat:
    def __init__(self, binary, cleanup):
        self.binary = binary
        self.cleanup = cleanup
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("ACCELSTAT_")}

    def run(self, *arguments, variables=(), **options):
        return subprocess.run(
            [self.binary, *map(str, arguments)],
            env=self.environment | dict(variables),
            encoding="utf-8",
            timeout=PATIENCE_SECONDS,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
        )

    def output(self, *arguments, **options):
        result = self.run(*arguments, **options)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    def snapshot(self, *arguments, **options):
        return json.loads(self.output("show", "--format=json", *arguments, **options))

    def serve(self, *arguments, listen="127.0.0.1:0", variables=(), **options):
        command = [self.binary, "serve", f"--listen={listen}", *arguments]
        server = Server(
            start(
                self.cleanup,
                command,
                env=self.environment | dict(variables),
                stderr=subprocess.PIPE,
                text=True,
                **options,
            )
        )
        self.cleanup.callback(lambda: server.process.returncode is not None or server.stop())
        eventually(lambda: server.get("/readyz").code == 200)
        return server


def query_prometheus(address, expression, moment):
    parameters = urllib.parse.urlencode({"query": expression, "time": moment})
    return json.loads(fetch(f"http://{address}/api/v1/query?{parameters}").body)["data"]["result"]


def calm_moment(address, window_seconds):
    """Returns a recent time at which to ask a Prometheus server for rates over the window.

    A rate comes from the scrapes at the window's two ends. If the machine pauses during a scrape,
    accelstat answers with an older sample, or the scrape fails. So this waits until both ends had
    only quick scrapes, and settles for the quickest if the machine never calms down.
    """
    edge_seconds, quick_seconds = 4, 0.2
    slowest = "max(max_over_time(scrape_duration_seconds[%ds]))" % edge_seconds
    deadline, candidates = time.monotonic() + PATIENCE_SECONDS / 2, []
    while True:
        moment = time.time() - 2  # Later scrapes may still be under way.
        ends = (moment - window_seconds + edge_seconds, moment)
        rows = [row for end in ends for row in query_prometheus(address, slowest, end)]
        if len(rows) == len(ends):
            candidates.append((max(float(row["value"][1]) for row in rows), moment))
        if time.monotonic() > deadline or any(seconds < quick_seconds for seconds, _ in candidates):
            return min(candidates)[1]
        time.sleep(0.25)


class Prometheus:
    def __init__(self, folder, cleanup, targets, settings=()):
        """`targets` gives an address for each job, and each job has `settings`."""
        jobs = [
            {"job_name": job, "static_configs": [{"targets": [a]}]} | dict(settings)
            for job, a in targets.items()
        ]
        config = folder / "prometheus.yml"
        config.write_text(json.dumps({"global": {"scrape_interval": "2s"}, "scrape_configs": jobs}))
        self.address = f"127.0.0.1:{free_port()}"
        flags = {
            "config.file": config,
            "storage.tsdb.path": folder / "data",
            "web.listen-address": self.address,
        }
        start(
            cleanup,
            ["prometheus", *(f"--{k}={v}" for k, v in flags.items())],
            stderr=subprocess.DEVNULL,
        )
        eventually(lambda: fetch(f"http://{self.address}/-/ready").code == 200)
        eventually(lambda: len(self.query("up == 1")) == len(targets))

    def query(self, expression, *labels, moment=None):
        """The values, by those of `labels`, or in a list if none are given."""
        rows = query_prometheus(self.address, expression, moment or time.time())
        if not labels:
            return [float(row["value"][1]) for row in rows]
        return {tuple(row["metric"].get(k) for k in labels): float(row["value"][1]) for row in rows}


def assert_promtool_accepts(text):
    result = subprocess.run(
        ["promtool", "check", "metrics"], input=text.encode(), capture_output=True
    )
    assert (result.returncode, result.stdout + result.stderr) == (0, b"")
