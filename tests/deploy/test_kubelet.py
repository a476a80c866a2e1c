"""Runs the DaemonSet's pod under a real kubelet and containerd. Use scripts/test-kubelet."""

import itertools
import json
import os
import socket
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from ..e2e.programs import eventually
from ..simulator.device import MIB
from ..simulator.machines import MACHINES
from .chart import CHECKOUT, UNPRIVILEGED, pod_of, render
from .oci import program_files, write_image
from .real_node import BUSYBOX, RealNode

IMAGE = {"repository": "localhost/accelstat", "tag": "test", "pullPolicy": "Never"}
# Each pod gets a port of its own, because a deleted pod may hold its port a little longer.
PORTS = itertools.count(10137)
READERS = 128
HISTORY_BYTES = 1_200_000


@pytest.fixture(scope="module")
def node(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("node")
    with ExitStack() as cleanup:
        node = RealNode(folder, cleanup, CHECKOUT / ".deps/busybox/bin/busybox")
        archive = os.environ.get("IMAGE") or write_image(
            folder / "accelstat.tar",
            program_files(request.config.getoption("--binary"), "/accelstat"),
            Entrypoint=["/accelstat"],
            User="65534:65534",
        )
        node.load("{repository}:{tag}".format(**IMAGE), archive)
        yield node


@pytest.fixture
def exporter(node, root, cleanup):
    """Starts the chart's pod. The host paths in `simulated` come from the simulated machine."""

    def run(values, simulated=()):
        port = next(PORTS)
        spec = pod_of(render(values | {"image": IMAGE, "port": port}))
        for volume in spec.get("volumes", []):
            if volume["hostPath"]["path"] in simulated:
                volume["hostPath"]["path"] = f"{root}{volume['hostPath']['path']}"
        for probe in ("livenessProbe", "readinessProbe"):  # The node has no other address.
            spec["containers"][0][probe]["httpGet"]["host"] = "127.0.0.1"
        return node.run(cleanup, "accelstat", f"accelstat-{port}", spec, port)

    return run


def holder(name, user, device):
    """Returns a container that holds a device node open."""
    return {
        "name": name,
        "image": BUSYBOX,
        "imagePullPolicy": "Never",
        "command": ["/busybox", "sh", "-c", f"exec /busybox sleep inf 3</dev/{device}"],
        "securityContext": {"runAsUser": user},
        "volumeMounts": [{"name": "device", "mountPath": f"/dev/{device}"}],
    }


def workload(*containers):
    """Returns a pod's spec, in which a plain file stands for the device nodes."""
    volume = {"name": "device", "hostPath": {"path": "/run/device", "type": "FileOrCreate"}}
    return {"containers": containers, "volumes": [volume]}


def holders(pod):
    return {
        tuple(sample.labels.get(name) for name in ("namespace", "pod", "container", "device"))
        for sample in pod.metrics().find("accel_process_attached")
        if sample.value == 1
    }


def test_labels_are_those_of_the_real_pods(node, exporter, root, cleanup):
    """Only /sys is simulated. The processes, their cgroups and the kubelet's log links are real."""
    MACHINES["trn2"](root).advance(0)
    spec = workload(holder("server", 0, "neuron0"), holder("side-car", 1000, "neuron1"))
    before = node.run(cleanup, "ml", "llm-0", spec)
    pod = exporter({}, simulated=["/sys"])
    expected = {
        ("ml", before.name, "server", "neuron0"),
        ("ml", before.name, "side-car", "neuron1"),
    }
    eventually(lambda: holders(pod) == expected)

    # This pod has the same name in another namespace, and the cgroup path of a guaranteed pod.
    limits = {"resources": {"limits": {"cpu": "100m", "memory": "32Mi"}}}
    spec = workload(holder("server", 2000, "neuron2") | limits)
    after = node.run(cleanup, "team-b", "llm-0", spec)
    added = {("team-b", after.name, "server", "neuron2")}
    eventually(lambda: holders(pod) == expected | added)

    before.delete()
    eventually(lambda: holders(pod) == added)
    assert pod.metrics().value("accel_processes_unreadable") == 0


def test_unprivileged_pod_becomes_ready_and_reports_the_host(exporter):
    metrics = exporter(UNPRIVILEGED).metrics()
    assert metrics.value("accel_host_cpus") == os.cpu_count()
    assert not [sample for sample in metrics.samples if "pod" in sample.labels]


@pytest.mark.parametrize("profile", ["RuntimeDefault", "Localhost", "Unconfined"])
def test_doctor_names_seccomp_only_if_the_profile_refuses_perf(exporter, simulate, profile):
    """containerd's default profile allows perf_event_open. The local one refuses it, as CRI-O's."""
    refusal = {"names": ["perf_event_open"], "action": "SCMP_ACT_ERRNO"}
    file = Path("/var/lib/kubelet/seccomp/no-perf.json")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps({"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [refusal]}))
    # No PMU has this type, so a call that reaches the kernel fails with ENOENT and counts nothing.
    pmu = {"type": 2**31 - 1, "events/rcs0-busy": "config=0x0"}
    simulate("155h").tree.write_all("/sys/bus/event_source/devices/i915", pmu)

    refuses = profile == "Localhost"
    setting = {"type": profile} | ({"localhostProfile": file.name} if refuses else {})
    pod = exporter({"seccompProfile": setting}, simulated=["/sys"])
    advice = " ".join(pod.execute("accelstat", "/accelstat", "doctor", "--rootfs=/host").split())
    cause = "operation not permitted" if refuses else "no such file or directory"
    assert f"cannot open the perf counters: {cause}" in advice
    assert ("seccompProfile.type=Unconfined" in advice) == refuses


def fill_history(pod, machine):
    """Scrapes until /api/history is large. The history gains one point a second."""
    for second in range(600):
        machine.advance(1)
        pod.get("/metrics")
        time.sleep(1)
        if second % 10 == 0 and len(pod.get("/api/history").body) >= HISTORY_BYTES:
            return
    pytest.fail(f"the history did not reach {HISTORY_BYTES} bytes")


class SlowReader:
    def __init__(self, cleanup, port):
        self.start, self.dropped = b"", False
        self.socket = cleanup.enter_context(socket.socket())
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        self.socket.connect(("127.0.0.1", port))
        self.socket.sendall(b"GET /api/history HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")
        self.socket.setblocking(False)

    def read_a_little(self):
        try:
            data = self.socket.recv(1024)
        except BlockingIOError:
            return
        except ConnectionError:
            data = b""
        self.start, self.dropped = self.start or data, not data


def unsent_bytes(port):
    """Returns the bytes in the server's sockets. cgroup v2 charges a pod for them, unlike v1."""
    tables = (Path("/proc/net", name) for name in ("tcp", "tcp6"))
    rows = [line.split() for t in tables if t.exists() for line in t.read_text().splitlines()[1:]]
    return sum(int(row[4].split(":")[0], 16) for row in rows if row[1].endswith(f":{port:04X}"))


def test_slow_readers_of_the_history_stay_within_the_memory_limit(exporter, root, cleanup):
    machine = MACHINES["arc-node"](root)
    for number in range(97):  # The node has three clients already.
        # Long names are part of each series, so the history reaches its size sooner.
        cgroup = machine.add_container("ml", f"job-{number}-{'x' * 150}", "worker")
        with machine.starting("python3", cpus=0.0123, cgroup=cgroup) as process:
            for device in machine.devices:
                process.open(device, 37 * MIB, compute=0.00123)
    machine.advance(0)
    pod = exporter({}, simulated=["/proc", "/sys", "/var/log/containers"])
    fill_history(pod, machine)
    memory = pod.cgroup("memory", "accelstat")
    limit = int((memory / "memory.limit_in_bytes").read_text())
    assert limit == 128 * MIB

    readers = [SlowReader(cleanup, pod.port) for _ in range(READERS)]
    unsent, rounds_after_all_answers = 0, 0
    # Memory peaks only once every request is answered, however long that takes. The readers then
    # stay for 40 s, in which three failed liveness probes would restart the pod.
    for _ in range(4 * 600):
        for reader in readers:
            reader.read_a_little()
        unsent = max(unsent, unsent_bytes(pod.port))
        status = pod.containers()["accelstat"]
        assert (status["restartCount"], list(status["state"])) == (0, ["running"]), status
        rounds_after_all_answers += all(reader.start or reader.dropped for reader in readers)
        if rounds_after_all_answers == 4 * 40:
            break
        time.sleep(1 / 4)
    else:
        pytest.fail("some readers got no answer")
    served = sum(reader.start.startswith(b"HTTP/1.1 200") for reader in readers)
    peak = int((memory / "memory.max_usage_in_bytes").read_text())
    print(f"{served} readers served; peak {peak / MIB:.1f} MiB; {unsent / MIB:.1f} MiB in sockets")
    assert served > 0
    assert peak < limit / 2
    assert peak + unsent < limit

    for reader in readers:
        reader.socket.close()
    eventually(lambda: len(pod.get("/api/history").body) >= HISTORY_BYTES)
    assert pod.containers()["accelstat"]["ready"]
