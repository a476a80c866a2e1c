"""TLS and tokens."""

import json
import socket
import ssl
import subprocess
import time
from types import SimpleNamespace

import pytest

from .programs import Prometheus, eventually, fetch

PROTECTED = [
    "/metrics",
    "/api/snapshot",
    "/api/history",
    "/other",
    "//metrics",
    "/healthz/../metrics",
]


def openssl(*arguments):
    subprocess.run(["openssl", *map(str, arguments)], check=True, capture_output=True)


@pytest.fixture
def certify(tmp_path):
    def make(name, subject="IP:127.0.0.1", issuer=None, common_name=None):
        made = SimpleNamespace(cert=tmp_path / f"{name}.crt", key=tmp_path / f"{name}.key")
        flags = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc".split()
        flags += ["-CA", issuer.cert, "-CAkey", issuer.key] if issuer else []
        flags += ["-subj", f"/CN={common_name or name}", "-addext", f"subjectAltName={subject}"]
        openssl(*flags, "-keyout", made.key, "-out", made.cert)
        made.flags = [f"--tls_cert={made.cert}", f"--tls_key={made.key}"]
        return made

    return make


@pytest.fixture
def token(tmp_path):
    (tmp_path / "token").write_text("first-secret\n")
    return tmp_path / "token"


def status_with(server, word, path="/metrics"):
    return server.get(path, Authorization=f"Bearer {word}").code


def test_only_the_health_routes_and_the_page_answer_without_the_token(accelstat, token):
    server = accelstat.serve(f"--token_file={token}")
    assert [server.get(path).code for path in ("/", "/healthz", "/readyz")] == [200] * 3
    for path in PROTECTED:
        for answer in (server.get(path), server.get(path, method="HEAD")):
            assert (answer.code, answer.headers["WWW-Authenticate"]) == (401, "Bearer"), path
    assert [status_with(server, "first-secret", path) for path in PROTECTED[:3]] == [200] * 3
    for wrong in ("", "first", "first-secretfirst-secret", "FIRST-SECRET"):
        assert status_with(server, wrong) == 401
    assert server.get("/metrics", Authorization="Basic first-secret").code == 401


def test_a_token_is_rotated_and_a_bad_one_never_opens_the_server(accelstat, token):
    server = accelstat.serve(f"--token_file={token}")
    token.with_name("new").write_bytes("second\r\n".encode("utf-16"))
    token.with_name("new").replace(token)
    eventually(lambda: status_with(server, "second") == 200)
    assert status_with(server, "first-secret") == 401

    for spoil, cause in ((lambda: token.write_text(""), "empty"), (token.unlink, "no such file")):
        spoil()
        time.sleep(1.1)
        assert [status_with(server, word) for word in ("", "second")] == [401, 200]
        assert cause in server.process.stderr.readline()


def test_a_certificate_is_rotated_only_once_its_key_matches(accelstat, certify):
    first, second = certify("first"), certify("second")
    server = accelstat.serve(*first.flags)
    host, port = server.address.split(":")

    def served():
        return ssl.get_server_certificate((host, int(port)))

    earlier = first.cert.read_text()
    first.cert.write_text(second.cert.read_text())
    time.sleep(1.1)
    assert served() == earlier
    assert "is not the key of" in server.process.stderr.readline()
    first.key.write_text(second.key.read_text())
    eventually(lambda: served() == second.cert.read_text())

    with pytest.raises(OSError):
        fetch(f"http://{server.address}/metrics")
    assert server.get("/healthz").code == 200


def test_invalid_files_stop_the_server_from_starting(accelstat, certify, token, tmp_path):
    good, other = certify("good"), certify("other")
    locked, cut, old = (tmp_path / name for name in ("locked", "cut", "old"))
    openssl("pkey", "-in", good.key, "-aes128", "-passout", "pass:x", "-out", locked)
    openssl("x509", "-in", good.cert, "-key", good.key, "-days", "-1", "-out", old)
    cut.write_text(good.cert.read_text() + other.cert.read_text()[:300])
    token.write_text("two words")
    for flags, status, cause in [
        ([f"--tls_cert={good.cert}"], 2, "must be used together"),
        (["--token_file="], 2, "expected a file name"),
        (["--tls_cert=", "--tls_key="], 2, "expected a file name"),
        ([f"--tls_client_ca={good.cert}"], 2, "needs --tls_cert"),
        ([*good.flags, "--tls_client_ca="], 2, "expected a file name"),
        ([*good.flags, f"--tls_client_ca={good.key}"], 1, "no certificate"),
        ([f"--token_file={token}"], 1, "one word"),
        (["--token_file=/dev/null"], 1, "empty"),
        (["--token_file=/dev/zero"], 1, "over 1 MiB"),
        ([f"--token_file={tmp_path}/none"], 1, "no such file"),
        ([*good.flags, f"--tls_key={other.key}"], 1, "is not the key of"),
        ([*good.flags, f"--tls_key={locked}"], 1, "password"),
        ([*good.flags, f"--tls_key={good.cert}"], 1, "no private key"),
        ([*good.flags, f"--tls_cert={good.key}"], 1, "no certificate"),
        ([*good.flags, f"--tls_cert={cut}"], 1, "cut off"),
        ([*good.flags, f"--tls_cert={old}"], 1, "expired"),
    ]:
        result = accelstat.run("serve", "--listen=127.0.0.1:0", *flags)
        assert (result.returncode, cause in result.stderr) == (status, True), result.stderr
        assert "two words" not in result.stderr


def test_a_client_checks_the_certificate_and_sends_the_token(accelstat, certify, token):
    authority = certify("authority")
    middle = certify("middle", issuer=authority)
    own = certify("own", issuer=middle)
    own.cert.write_text(own.cert.read_text() + middle.cert.read_text())
    address = accelstat.serve(*own.flags, f"--token_file={token}").address
    url, secret = f"--url=https://{address}", f"--token_file={token}"
    assert accelstat.snapshot(url, secret, f"--tls_cert={authority.cert}")["version"] == 1
    assert accelstat.snapshot(f"--url={address}", secret, f"--tls_cert={own.cert}")["version"] == 1

    misnamed = certify("misnamed", subject="IP:127.0.0.2")
    misnamed_url = "--url=https://" + accelstat.serve(*misnamed.flags).address
    for flags, cause in [
        ([url, secret], "--tls_cert"),
        ([url, secret, f"--tls_cert={misnamed.cert}"], "certificate is refused"),
        ([misnamed_url, f"--tls_cert={misnamed.cert}"], "mismatch"),
        ([url, f"--tls_cert={authority.cert}"], "--token_file"),
        ([f"--url={address}"], "https://"),
        ([f"--url=http://{address}", f"--tls_cert={own.cert}"], "https://"),
    ]:
        result = accelstat.run("show", *flags)
        assert (result.returncode > 0, result.stdout) == (True, "")
        assert cause in result.stderr


def test_a_client_certificate_can_be_required(accelstat, certify, token, tmp_path):
    own, authority, stranger = certify("own"), certify("authority"), certify("stranger")
    member, outsider = certify("member", issuer=authority), certify("outsider", issuer=stranger)
    forged = certify("forged", issuer=certify("twin", common_name="authority"))
    server = accelstat.serve(*own.flags, f"--tls_client_ca={authority.cert}")
    # A kubelet's probes have no certificate.
    assert [server.get(path).code for path in ("/", "/healthz", "/readyz")] == [200] * 3
    assert {server.get(path).code for path in PROTECTED} == {403}

    def show(client, *flags):
        if client:
            flags += (f"--tls_client_cert={client.cert}", f"--tls_client_key={client.key}")
        return accelstat.run("show", f"--url={server.address}", f"--tls_cert={own.cert}", *flags)

    assert show(member).returncode == 0
    assert "add --tls_client_cert" in show(None).stderr
    for client in (outsider, forged, own):
        assert "refuses the client certificate" in show(client).stderr
    assert "needs --tls_client_cert" in show(None, f"--tls_client_key={member.key}").stderr
    (tmp_path / "both").write_text(member.cert.read_text() + member.key.read_text())
    assert show(None, f"--tls_client_cert={tmp_path}/both").returncode == 0

    authority.cert.write_text(stranger.cert.read_text())
    eventually(lambda: show(outsider).returncode == 0)
    assert "refuses the client certificate" in show(member).stderr

    flags = [f"--tls_client_ca={stranger.cert}", f"--token_file={token}"]
    server = accelstat.serve(*own.flags, *flags)
    assert status_with(server, "first-secret") == 403
    assert "needs a token" in show(outsider).stderr
    assert show(outsider, f"--token_file={token}").returncode == 0


def test_prometheus_scrapes_with_a_client_certificate(accelstat, certify, tmp_path, cleanup):
    own, authority = certify("own"), certify("authority")
    member = certify("member", issuer=authority)
    server = accelstat.serve(*own.flags, f"--tls_client_ca={authority.cert}")
    files = {"ca_file": own.cert, "cert_file": member.cert, "key_file": member.key}
    settings = {"scheme": "https", "tls_config": {key: str(path) for key, path in files.items()}}
    scraper = Prometheus(tmp_path, cleanup, {"accelstat": server.address}, settings)
    assert eventually(lambda: scraper.query("accel_build_info")) == [1]


def test_a_client_checks_a_host_name_and_trusts_only_the_named_file(accelstat, certify):
    named, other = certify("named", subject="DNS:localhost"), certify("other", subject="DNS:other")

    def show(served, *flags, **variables):
        port = accelstat.serve(*served.flags).address.split(":")[1]
        # In lower case, accelstat would replace the name with 127.0.0.1.
        return accelstat.run("show", f"--url=https://LOCALHOST:{port}", *flags, variables=variables)

    assert show(named, f"--tls_cert={named.cert}").returncode == 0
    assert "hostname mismatch" in show(other, f"--tls_cert={other.cert}").stderr
    system = {"SSL_CERT_FILE": str(named.cert)}
    assert show(named, **system).returncode == 0
    assert "certificate is refused" in show(named, f"--tls_cert={other.cert}", **system).stderr


def test_a_client_checks_an_ipv6_address(accelstat, certify):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    own = certify("own", subject="IP:::1")
    address = accelstat.serve(*own.flags, listen="[::1]:0").address
    assert accelstat.snapshot(f"--url={address}", f"--tls_cert={own.cert}")["version"] == 1


def test_a_client_says_when_the_server_has_no_tls(accelstat):
    result = accelstat.run("show", f"--url=https://{accelstat.serve().address}")
    assert (result.returncode, "TLS handshake failed" in result.stderr) == (1, True)


def test_prometheus_scrapes_despite_idle_connections(accelstat, certify, token, tmp_path, cleanup):
    own = certify("own")
    server = accelstat.serve(*own.flags, f"--token_file={token}")
    settings = {
        "scheme": "https",
        "tls_config": {"ca_file": str(own.cert)},
        "authorization": {"credentials_file": str(token)},
    }
    scraper = Prometheus(tmp_path, cleanup, {"accelstat": server.address}, settings)
    assert eventually(lambda: scraper.query("accel_build_info")) == [1]
    for _ in range(100):
        cleanup.enter_context(socket.create_connection(tuple(server.address.split(":"))))
    assert json.loads(server.get("/api/snapshot", Authorization="Bearer first-secret").body)
