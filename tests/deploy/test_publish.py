"""Runs the release's publishing step against a real registry on loopback."""

import json
import re
import subprocess

import pytest
import yaml

from ..e2e.programs import eventually, fetch, free_port, start
from .chart import CHART, CHECKOUT, EKS, helm, image_of, one, render
from .installed import output
from .oci import write_image

VERSION = yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"]
PUBLISH = CHECKOUT / "scripts" / "publish"


@pytest.fixture
def registry(tmp_path, cleanup, monkeypatch):
    """Returns the address of an empty registry, whose certificate helm and skopeo trust."""
    output(
        *"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key".split(),
        *"-out crt -subj /CN=test -addext subjectAltName=IP:127.0.0.1".split(),
        cwd=tmp_path,
    )
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "crt"))
    monkeypatch.setenv("HELM_CACHE_HOME", str(tmp_path / "cache"))
    address = f"127.0.0.1:{free_port()}"
    config = {
        "version": "0.1",
        "log": {"level": "error", "accesslog": {"disabled": True}},
        "storage": {"inmemory": {}},
        "http": {"addr": address, "tls": {"certificate": "crt", "key": "key"}},
    }
    (tmp_path / "registry.yaml").write_text(yaml.safe_dump(config))
    start(cleanup, ["docker-registry", "serve", "registry.yaml"], cwd=tmp_path)
    eventually(lambda: fetch(f"https://{address}/v2/").code == 200)
    return address


@pytest.fixture
def dist(tmp_path):
    """A release's folder, with a small image for each variant that is labelled with its name."""
    folder = tmp_path / "dist"
    folder.mkdir()
    for variant, suffix in (("static", ""), ("glibc", "-glibc")):
        archive = folder / f"accelstat-{VERSION}-image{suffix}.tar"
        write_image(archive, {"/accelstat": b""}, Labels={"variant": variant})
    return folder


def test_published_chart_needs_no_values_and_names_the_published_images(registry, dist):
    output(PUBLISH, f"{registry}/Some-Owner/AccelStat", dist)
    notes = (dist / "notes.md").read_text()
    chart, version = re.search(r"helm install accelstat (\S+) --version (\S+)", notes).groups()
    assert chart == f"oci://{registry}/some-owner/accelstat/charts/accelstat"
    pulled = helm("pull", chart, "--version", version, "--untar", f"--untardir={dist}")
    assert pulled.returncode == 0, pulled.stderr
    released = dist / "accelstat"

    assert image_of({}, released) == f"{registry}/some-owner/accelstat:{VERSION}"
    for variant in ("static", "glibc"):
        image = image_of({"image": {"variant": variant}}, released)
        labels = json.loads(output("skopeo", "inspect", f"docker://{image}"))["Labels"]
        assert labels == {"variant": variant}
    assert one("PrometheusRule", render(EKS, released)) == one("PrometheusRule", render(EKS))
    assert not (released / "files" / "dashboards" / "src").exists()


def test_nothing_is_pushed_if_an_image_is_missing(registry, dist):
    (missing,) = dist.glob("*-glibc.tar")
    missing.unlink()
    result = subprocess.run([PUBLISH, f"{registry}/a", dist], capture_output=True, text=True)
    assert result.returncode == 1 and f"{missing} is missing" in result.stderr
    assert json.loads(fetch(f"https://{registry}/v2/_catalog").body) == {"repositories": []}
