"""HTTP clients and servers that are slow, or that send invalid data."""

import contextlib
import json
import re
import socket
import ssl
import subprocess
import threading

import pytest

from .conftest import CHECKOUT
from .programs import PATIENCE_SECONDS


def connect(server, cleanup):
    address = tuple(server.address.split(":"))
    return cleanup.enter_context(socket.create_connection(address, timeout=PATIENCE_SECONDS))


def status_of(connection, request):
    connection.sendall(request)
    return int(re.match(rb"HTTP/\S+ (\d+) ", connection.recv(100))[1])


def whole_response(connection, request):
    connection.sendall(request)
    connection.shutdown(socket.SHUT_WR)  # As netcat does.
    return connection.makefile("rb").read()


def test_head_gives_the_length_of_the_body_and_no_body(accelstat, cleanup):
    request = b"HEAD /healthz HTTP/1.0\r\nConnection: keep-alive\r\n\r\n"
    head, body = whole_response(connect(accelstat.serve(), cleanup), request).split(b"\r\n\r\n")
    assert (b"Content-Length: 3" in head, b"keep-alive" in head, body) == (True, False, b"")


@pytest.mark.parametrize("path", ["/metrics", "//metrics", "/%6detrics", "http://a/metrics"])
def test_each_spelling_of_a_path_is_answered_after_a_half_close(accelstat, cleanup, path):
    request = f"GET {path} HTTP/1.1\r\nHost: a\r\n\r\n".encode()
    assert b"accel_build_info{" in whole_response(connect(accelstat.serve(), cleanup), request)


def test_a_silent_client_is_disconnected(accelstat, cleanup):
    assert connect(accelstat.serve(), cleanup).recv(1) == b""


@pytest.mark.parametrize(
    "request_text, statuses",
    [
        (b"GET /" + b"a" * 16379, {400}),
        (b"GET / HTTP/1.1\r\nBig: ".ljust(16386, b"a"), {400}),
        (b"\x16\x03\x01\x02\x00\x01", {400}),
        (b"GET\r\n\r\n", {400}),
        (b"GET / HTTP/9.9\r\n\r\n", {400, 505}),
        (b"GET / HTTP/1.1\r\nContent-Length: -5\r\n\r\n", {400, 411}),
        (b"POST /metrics HTTP/1.1\r\nHost: a\r\nContent-Length: 9999999999\r\n\r\n", {413}),
        (b"POST /metrics HTTP/1.1\r\nHost: a\r\nContent-Length: 1\r\n\r\na", {405}),
        (b"PROPFIND /metrics HTTP/1.1\r\nHost: a\r\n\r\n", {405}),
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


@pytest.fixture(params=["http", "https"])
def show_from(request, accelstat, cleanup, tmp_path):
    """Returns a function that runs `show --url` on a server that sends the given bytes."""
    listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    listener.settimeout(PATIENCE_SECONDS)
    flags = [f"--url={request.param}://127.0.0.1:{listener.getsockname()[1]}"]
    if request.param == "https":
        pem = tmp_path / "server.pem"
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=a"
        command += f" -addext subjectAltName=IP:127.0.0.1 -keyout {pem.name} -out {pem.name}"
        subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(pem)
        listener = cleanup.enter_context(context.wrap_socket(listener, server_side=True))
        flags.append(f"--tls_cert={pem}")

    def respond(parts):
        with listener.accept()[0] as connection, contextlib.suppress(OSError):
            connection.recv(4096)
            for part in parts:
                connection.sendall(part)

    def show(*parts):
        server = threading.Thread(target=respond, args=(parts,))
        server.start()
        cleanup.callback(server.join)
        return accelstat.run("show", "--format=json", *flags)

    return show


@pytest.mark.parametrize("framing", ["length", "chunks", "close"])
def test_the_client_reads_each_framing_of_a_response(show_from, framing):
    body = (CHECKOUT / "tests/recordings/version-1.jsonl").read_bytes().splitlines()[0]
    chunks = b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (body[:9], body[9:], b""))
    rest = {
        "length": b"Content-Length: %d\r\n\r\n%s" % (len(body), body),
        "chunks": b"Transfer-Encoding: chunked\r\n\r\n" + chunks,
        "close": b"\r\n" + body,
    }
    result = show_from(b"HTTP/1.1 200 OK\r\n" + rest[framing])
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["time"] == json.loads(body)["time"]


BAD_RESPONSES = {
    "empty": ([], "no HTTP response"),
    "not HTTP": ([b"SSH-2.0-OpenSSH\r\n"], "no HTTP response"),
    "long status line": ([b"HTTP/1.1 200 " + b"a" * 32000 + b"\r\n\r\n"], "no HTTP response"),
    "short body": ([b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"], "cut off"),
    "65 MiB": ([b"HTTP/1.1 200 OK\r\n\r\n", *[bytes(1 << 20)] * 65], "over 64 MiB"),
    "redirect": ([b"HTTP/1.1 302 Found\r\nLocation: /a\r\n\r\n"], "status 302"),
}


@pytest.mark.parametrize("name", BAD_RESPONSES)
def test_the_client_names_what_is_wrong_with_a_response(show_from, name):
    parts, cause = BAD_RESPONSES[name]
    result = show_from(*parts)
    assert (result.returncode, cause in result.stderr) == (1, True), result.stderr
