"""`serve` under more clients than it has room for. Every load is bounded, and on loopback."""

import contextlib
import os
import re
import resource
import select
import signal
import socket
import ssl
import subprocess
import threading
import time
from pathlib import Path

import pytest

from ..simulator.device import MIB
from ..simulator.machines import laptop
from .programs import PATIENCE_SECONDS, eventually

pytestmark = pytest.mark.linux  # They read /proc, and macOS queues only 128 connections.

HEALTH_TIMEOUT_SECONDS = 5  # The chart's.
MAX_CONNECTIONS = 256


@pytest.fixture(autouse=True)
def enough_descriptors():
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 4096)), hard))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


@pytest.fixture(params=["http", "https"])
def tls_flags(request, tmp_path):
    if request.param == "http":
        return []
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=a"
    command += " -keyout own.pem -out own.pem"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    return [f"--tls_cert={tmp_path}/own.pem", f"--tls_key={tmp_path}/own.pem"]


@pytest.fixture
def crowded(root):
    """Flags for a machine with so many GPU clients that every route's body is large."""
    machine = laptop(root)
    for number in range(400):
        with machine.starting(f"job{number}", f"{'model' * 10}.py") as process:
            process.open(machine.devices[0], MIB, compute=0.001, render=0.001, copy=0.001)
    machine.advance(1)
    return ["--rootfs", root]


def connect(server, cleanup):
    connection = cleanup.enter_context(socket.socket())
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.settimeout(PATIENCE_SECONDS)
    host, port = server.address.split(":")
    connection.connect((host, int(port)))
    return connection


def request_without_reading(server, cleanup, path, context=ssl._create_unverified_context()):
    connection = connect(server, cleanup)
    if server.scheme == "https":
        connection = cleanup.enter_context(context.wrap_socket(connection))
    connection.sendall(f"GET {path} HTTP/1.0\r\n\r\n".encode())
    return connection


def assert_healthy(server):
    started = time.monotonic()
    assert server.get("/healthz").code == 200
    assert time.monotonic() - started < HEALTH_TIMEOUT_SECONDS


def socket_buffer_bytes(server):
    """What the kernel holds for the server's clients. A container's memory limit counts it too."""
    port = f":{int(server.address.split(':')[1]):04X}"
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    return sum(int(row[4].split(":")[0], 16) for row in rows if row[1].endswith(port))


def assert_memory_stayed_bounded(server):
    process = Path(f"/proc/{server.process.pid}")
    if not re.search("lib[at]san", (process / "maps").read_text()):  # Sanitizers need far more.
        peak_kib = int(re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())[1])
        buffers = socket_buffer_bytes(server)
        print(f"peak MiB: {peak_kib / 1024:.1f}, and in sockets: {buffers / MIB:.1f}")
        assert peak_kib * 1024 + buffers < 64 * MIB


@pytest.mark.parametrize("dripping", [False, True], ids=["idle", "dripping"])
def test_a_thousand_unfinished_requests_keep_no_one_out(accelstat, cleanup, tls_flags, dripping):
    server = accelstat.serve(*tls_flags)
    connections = [connect(server, cleanup) for _ in range(1000)]
    stop = threading.Event()

    def drip():
        # The start of a TLS record of 4 KiB, or of a header.
        data = b"\x16\x03\x01\x10\x00" if tls_flags else b"GET /metrics HTTP/1.1\r\nSlow: "
        while dripping and not stop.is_set():
            for connection in connections:
                with contextlib.suppress(OSError):
                    connection.send(data)
            data = b"x"
            stop.wait(0.2)

    thread = threading.Thread(target=drip)
    thread.start()
    cleanup.callback(lambda: (stop.set(), thread.join()))
    assert_healthy(server)
    assert server.metrics().find("accel_build_info")
    assert_memory_stayed_bounded(server)


@pytest.mark.parametrize(
    "tls_flags, route",
    [("http", route) for route in ("/?", "/metrics?", "/api/snapshot?", "/api/history?after=")]
    + [("https", route) for route in ("/api/snapshot?", "/api/history?after=")],
    indirect=["tls_flags"],
)
def test_a_crowd_of_clients_that_never_read(accelstat, cleanup, crowded, tls_flags, route):
    server = accelstat.serve(*crowded, *tls_flags)
    for number in range(400 if tls_flags else 1000):  # Both fill the server. Handshakes are slow.
        request_without_reading(server, cleanup, f"{route}{number}")
    assert_healthy(server)
    server.until("accel_process_attached")
    assert_memory_stayed_bounded(server)


def test_slow_readers_of_different_bodies_are_dropped_to_save_memory(accelstat, cleanup, crowded):
    server = accelstat.serve(*crowded)
    size = eventually(lambda: (n := len(server.get("/api/history").body)) > 300_000 and n)
    readers = []
    for number in range(16 * MIB // size):  # Twice the memory that bodies may take.
        readers.append(request_without_reading(server, cleanup, f"/api/history?after={number}"))
        assert readers[-1].recv(12) == b"HTTP/1.0 200"
    with pytest.raises(ConnectionResetError):
        readers[0].makefile("rb").read()
    assert readers[-1].makefile("rb").read().endswith(b"]}\n")


def test_responses_that_fit_a_socket_do_not_pile_up_in_the_kernel(accelstat, cleanup, crowded):
    server = accelstat.serve(*crowded, "--probes=drm", "--max_process_groups=20")
    size = len(server.until("accel_process_attached").text)
    assert 12_000 < size < 40_000, "the body must overflow the client's buffer and fit the server's"
    readers = [request_without_reading(server, cleanup, "/metrics") for _ in range(800)]
    assert_healthy(server)
    assert readers[-1].recv(12) == b"HTTP/1.0 200"
    assert 0 < socket_buffer_bytes(server) <= MAX_CONNECTIONS * size
    server.stop()  # What the kernel holds still reaches the client.
    head, body = readers[-1].makefile("rb").read().split(b"\r\n\r\n", 1)
    assert b"Content-Length: %d\r\n" % len(body) in head


def test_a_burst_of_scrapes_beyond_the_limit_is_served_in_full(accelstat, cleanup):
    server = accelstat.serve()
    # A full server may drop a client that is slow to ask, so it must find all requests waiting.
    server.process.send_signal(signal.SIGSTOP)
    try:
        scrapes = [request_without_reading(server, cleanup, "/metrics") for _ in range(300)]
    finally:
        server.process.send_signal(signal.SIGCONT)
    assert {scrape.recv(12) for scrape in scrapes} == {b"HTTP/1.0 200"}


@pytest.mark.parametrize(
    "data",
    [
        b"GET / HTTP/1.1\r\n" + b"a:\n" * 5000,
        b"GET / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n" + b"0" * 300_000,
    ],
    ids=["tiny headers", "endless chunk size"],
)
def test_requests_that_would_fill_the_memory_are_cut_off(accelstat, cleanup, data):
    server = accelstat.serve()
    for _ in range(250):
        with contextlib.suppress(ConnectionError):
            (connection := connect(server, cleanup)).sendall(data)
    with contextlib.suppress(ConnectionError):
        assert connection.recv(1) == b""
    assert_healthy(server)
    assert_memory_stayed_bounded(server)


def cpu_share_over_a_second(server):
    def seconds():
        fields = Path(f"/proc/{server.process.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    started, before = time.monotonic(), seconds()
    time.sleep(1)
    return (seconds() - before) / (time.monotonic() - started)


def test_clients_leave_the_probes_their_descriptors(accelstat, simulate, root, cleanup):
    simulate("155h")
    few = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))}
    server = accelstat.serve("--rootfs", root, "--interval=500ms", **few)
    for _ in range(100):
        connect(server, cleanup)
    assert cpu_share_over_a_second(server) < 0.4
    metrics = server.until("accel_device_utilization_ratio", device="npu0")
    assert metrics.total("accel_probe_errors_total") == 0


def test_the_server_waits_while_it_has_no_descriptor_at_all(accelstat, cleanup):
    server = accelstat.serve("--probes=drm")
    limits = resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE)
    # The four lowest descriptors are in use. poll() would refuse a limit below its count.
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (4, limits[1]))
    waiting = request_without_reading(server, cleanup, "/healthz")
    assert cpu_share_over_a_second(server) < 0.4
    poller = select.poll()
    poller.register(waiting, select.POLLIN)
    assert not poller.poll(0)
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, limits)
    assert waiting.recv(12) == b"HTTP/1.0 200"


def test_a_client_that_never_reads_does_not_block_the_exit(accelstat, cleanup, crowded):
    server = accelstat.serve(*crowded)
    server.until("accel_process_attached")
    stuck, reading = (request_without_reading(server, cleanup, "/api/snapshot") for _ in "ab")
    assert stuck.recv(12) == reading.recv(12) == b"HTTP/1.0 200"
    server.process.terminate()
    assert reading.makefile("rb").read().rstrip().endswith(b"}")
    assert server.process.wait(timeout=5) == 0
