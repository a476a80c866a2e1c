import gzip
import json
import os
import resource
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

from .programs import PATIENCE_SECONDS, Metrics, Server, assert_promtool_accepts, start


def test_routes(accelstat):
    server = accelstat.serve()
    server.until("accel_host_cpus")
    plain = server.get("/metrics")
    assert plain.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    assert "Content-Encoding" not in plain.headers
    assert_promtool_accepts(plain.body.decode())

    packed = server.get("/metrics?x=1", **{"Accept-Encoding": "gzip"})
    assert packed.headers["Content-Encoding"] == "gzip"
    assert Metrics(gzip.decompress(packed.body).decode()).value("accel_probe_up", probe="host") == 1

    assert json.loads(server.get("/api/snapshot").body)["host"]["cpus"] == os.cpu_count()
    assert server.get("/healthz").code == 200
    assert server.get("/metrics", method="HEAD").body == b""
    assert server.get("/metrics", method="POST").code == 405
    assert server.get("/etc/passwd").code == 404


def test_ipv6(accelstat):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    assert accelstat.serve(listen="[::1]:0").get("/healthz").code == 200


def test_a_port_in_use_is_named(accelstat):
    address = accelstat.serve().address
    result = accelstat.run("serve", f"--listen={address}")
    assert result.returncode == 1
    assert f"cannot listen on {address}: address already in use" in result.stderr


def test_the_exporter_reports_its_own_use_only_when_it_serves(accelstat, root, cleanup):
    started = time.time()
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))}
    # On an empty tree, the probes keep no files open.
    server = accelstat.serve("--rootfs", root, "--probes=drm", **limit)
    before = server.metrics()
    # Linux gives the boot time in whole seconds.
    assert started - 1.1 < before.value("process_start_time_seconds") < time.time()
    resident_kib = subprocess.check_output(["ps", "-o", "rss=", "-p", str(server.process.pid)])
    resident = pytest.approx(int(resident_kib) * 1024, rel=0.3)
    assert before.value("process_resident_memory_bytes") == resident
    assert before.value("process_virtual_memory_bytes") > int(resident_kib) * 1024
    assert before.value("process_max_fds") == 200
    for _ in range(20):
        cleanup.enter_context(socket.create_connection(tuple(server.address.split(":"))))
    server.wait_for_sample()  # The server's own figures are renewed with each sample.
    after = server.metrics()
    assert after.value("process_open_fds") - before.value("process_open_fds") in range(19, 22)
    cpu = [metrics.value("process_cpu_seconds_total") for metrics in (before, after)]
    assert 0 < cpu[0] < cpu[1] < (time.time() - started) * os.cpu_count()
    assert "process_open_fds" not in accelstat.output("--format=prometheus", "--interval=100ms")


def test_node_exporters_listen_flag_works(accelstat, cleanup):
    command = [accelstat.binary, "serve", "--web.listen-address", "127.0.0.1:0"]
    server = Server(start(cleanup, command, stderr=subprocess.PIPE, text=True))
    assert not server.address.endswith(":10137")
    assert server.get("/healthz").code == 200


@pytest.mark.parametrize(
    "arguments, advice",
    [
        ("--web.listen-address=127.0.0.1:0", "accelstat serve --web.listen-address=127.0.0.1:0"),
        ("serve --web.listen-address=127.0.0.1:0 --web.listen-address=[::1]:0", "one address"),
        ("serve --web.config.file=web.yml", "--tls_cert"),
        ("serve --web.telemetry-path /m", "/metrics"),
        ("serve --path.procfs=/host/proc", "--rootfs"),
        ("serve --no-collector.hwmon", "--probes"),
        ("serve --log.level=debug", "standard error"),
    ],
)
def test_node_exporters_other_flags_are_answered(accelstat, arguments, advice):
    result = accelstat.run(*arguments.split())
    assert (result.returncode, advice in result.stderr) == (2, True), result.stderr


@pytest.mark.linux
def test_a_limit_on_threads_never_aborts(accelstat, root):
    def forbid_threads():
        resource.setrlimit(resource.RLIMIT_NPROC, (0, 0))

    accelstat.binary = shutil.copy(accelstat.binary, root)
    user = {"user": 65534} if os.geteuid() == 0 else {}  # The limit does not apply to root.
    if b"libasan" in Path(accelstat.binary).read_bytes():
        pytest.skip("LeakSanitizer starts a thread at the exit")
    for command in ("serve --listen=127.0.0.1:0", "show", "doctor"):
        result = accelstat.run(*command.split(), preexec_fn=forbid_threads, **user)
        assert (result.returncode, "cannot start a thread" in result.stderr) == (1, True), command

    server = accelstat.serve(**user)
    subprocess.run(["prlimit", "--nproc=0:0", f"--pid={server.process.pid}"], check=True, **user)
    assert server.metrics().find("accel_build_info")
    server.stop()


def test_idle_connections_delay_neither_a_scrape_nor_the_exit(accelstat, cleanup):
    server = accelstat.serve()
    host, port = server.address.split(":")
    for _ in range(100):
        cleanup.enter_context(socket.create_connection((host, int(port)))).send(b"GET /met")
    assert server.metrics().find("accel_build_info")
    server.process.terminate()
    assert server.process.wait(timeout=5) == 0  # The connections would time out after 10 s.


def test_a_stuck_read_marks_one_probe_down_and_does_not_block_the_exit(accelstat, simulate, root):
    simulate("155h")
    server = accelstat.serve("--rootfs", root, "--interval=200ms")
    clock = root / "sys/devices/system/cpu/cpufreq/policy0/scaling_cur_freq"
    os.mkfifo(root / "fifo")
    (root / "fifo").replace(clock)
    before = server.metrics_when(lambda m: m.value("accel_probe_up", probe="host") == 0)

    def compute(metrics):
        return metrics.total("accel_engine_busy_seconds_total", engine="compute")

    after = server.metrics_when(lambda metrics: compute(metrics) > compute(before))
    assert not after.find("accel_host_cpu_seconds_total")
    server.process.terminate()
    assert server.process.wait(timeout=PATIENCE_SECONDS) == 0


def test_a_job_that_lives_between_two_scrapes_is_counted(accelstat, simulate, root):
    machine = simulate("155h")
    server = accelstat.serve("--rootfs", root, "--interval=500ms")
    server.metrics()
    with machine.starting("brief") as job:
        job.open(machine.devices[0], copy=0.5)
    time.sleep(3)
    machine.end(job)
    server.wait_for_sample()
    metrics = server.metrics()
    assert not metrics.find("accel_process_attached", process="brief")
    assert metrics.value("accel_process_busy_seconds_total", process="brief", engine="copy") > 0.5


def test_cached_descriptors_stay_within_a_low_descriptor_limit(accelstat, simulate, root):
    simulate("155h")
    few = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (48, 48))}
    server = accelstat.serve("--rootfs", root, "--interval=100ms", **few)
    metrics = server.until("accel_device_utilization_ratio", device="npu0")
    assert metrics.total("accel_probe_errors_total") == 0


@pytest.mark.parametrize("name", ["155h", "155h-6.8", "155h-6.5", "arc-node"])
def test_promtool_accepts_each_machine(accelstat, simulate, root, name):
    simulate(name)
    text = accelstat.output("--rootfs", root, "--format=prometheus", "--interval=100ms")
    assert Metrics(text).find("accel_process_busy_seconds_total")
    assert_promtool_accepts(text)
