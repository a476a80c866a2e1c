"""Clients that are slow, or that send what they should not."""

import os
import re
import socket
import threading

import pytest

# How long Prometheus waits for a scrape, and the DaemonSet for a health route.
TIMEOUTS = {"/metrics": 10, "/healthz": 5, "/readyz": 5}


def connect(server, cleanup, seconds=5):
    address = tuple(server.address.split(":"))
    return cleanup.enter_context(socket.create_connection(address, timeout=seconds))


def status_of(connection, request):
    connection.sendall(request)
    return int(re.match(rb"HTTP/\S+ (\d+) ", connection.recv(100))[1])


def test_a_hundred_dripping_connections_hold_up_no_other(accelstat, cleanup):
    server = accelstat.serve()
    slow = [connect(server, cleanup) for _ in range(100)]
    stop = threading.Event()

    def drip():
        while not stop.wait(0.2):
            for connection in slow:
                try:
                    connection.send(b"x")
                except OSError:
                    pass

    for connection in slow:
        connection.send(b"GET /metrics HTTP/1.1\r\nSlow: ")
    thread = threading.Thread(target=drip)
    thread.start()
    cleanup.callback(lambda: (stop.set(), thread.join()))
    for path, seconds in TIMEOUTS.items():
        request = f"GET {path} HTTP/1.0\r\n\r\n".encode()
        assert status_of(connect(server, cleanup, seconds), request) == 200
    # Nor can they keep their threads for good.
    assert status_of(slow[0], b"") == 400


def test_more_connections_than_threads_wait_their_turn(accelstat, cleanup):
    server = accelstat.serve()
    connections = [connect(server, cleanup) for _ in range(140)]
    assert status_of(connections[-1], b"GET /healthz HTTP/1.0\r\n\r\n") == 200


@pytest.mark.linux
def test_requests_one_after_the_other_need_few_threads(accelstat):
    server = accelstat.serve()
    for _ in range(200):
        assert server.get("/healthz").code == 200
    assert len(os.listdir(f"/proc/{server.process.pid}/task")) < 50


@pytest.mark.parametrize(
    "request_text, statuses",
    [
        (b"GET /" + b"a" * 16379, {400}),
        (b"GET / HTTP/1.1\r\nBig: ".ljust(16384, b"a"), {400}),
        (b"\x16\x03\x01\x02\x00\x01", {400}),
        (b"GET\r\n\r\n", {400}),
        (b"GET / HTTP/9.9\r\n\r\n", {400, 505}),
        (b"GET / HTTP/1.1\r\nContent-Length: -5\r\n\r\n", {400, 411}),
        (b"POST /metrics HTTP/1.1\r\nHost: a\r\nContent-Length: 9999999999\r\n\r\n", {405}),
        (b"GET /../../etc/passwd HTTP/1.0\r\n\r\n", {400, 404}),
        (b"GET /%2e%2e/README.md HTTP/1.0\r\n\r\n", {400, 404}),
        (b"GET /README.md HTTP/1.0\r\n\r\n", {404}),
    ],
    ids=lambda value: "" if isinstance(value, set) else ascii(value[:24]),
)
def test_a_bad_request_is_refused(accelstat, cleanup, tmp_path, request_text, statuses):
    (tmp_path / "README.md").write_text("on disk")
    server = accelstat.serve(cwd=tmp_path)
    assert status_of(connect(server, cleanup), request_text) in statuses
    assert server.get("/healthz").code == 200
