"""Tests the Compose file without a Docker engine."""

import json
import shutil

import yaml

from .installed import CHECKOUT, DEPLOY, LOOPBACK, can_read_another_users_process, output


def services(*flags):
    compose = ["docker-compose", "--file", DEPLOY / "compose/compose.yaml", *flags]
    return json.loads(output(*compose, "config", "--format=json"))["services"]


def copy_mounts(service, folder):
    """Copies the service's bind mounts to their container paths under `folder`."""
    for mount in service["volumes"]:
        if mount["type"] == "bind":
            target = folder / mount["target"][1:]
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(mount["source"], target)


def test_only_the_exporter_runs_without_the_profile(accelstat):
    ((name, exporter),) = services().items()
    assert name == "accelstat"
    assert exporter["image"] == accelstat.output("--version").strip().replace(" ", ":")
    assert exporter["build"]["context"] == str(CHECKOUT)


def test_ports_are_published_on_loopback_only():
    everything = services("--profile=graphs").values()
    assert [port["host_ip"] for s in everything for port in s["ports"]] == ["127.0.0.1"] * 3


def test_the_exporter_sees_other_users_processes(accelstat, cleanup):
    exporter = services()["accelstat"]
    assert (exporter["user"], exporter["pid"], exporter["cap_drop"]) == ("0", "host", ["ALL"])
    (mount,) = exporter["volumes"]
    assert f"--rootfs={mount['target']}" in exporter["command"] and mount["read_only"]
    granted = "".join(f",+{name.lower()}" for name in exporter["cap_add"])
    # The second --rootfs overrides the first.
    command = [accelstat.binary, *exporter["command"], f"--rootfs={mount['source']}", LOOPBACK]
    for capabilities, expected in ((granted, True), ("", False)):
        privilege = ["setpriv", f"--bounding-set=-all{capabilities}", "--no-new-privs"]
        assert can_read_another_users_process(cleanup, privilege, *command) == expected


def test_prometheus_loads_the_rules_and_scrapes_the_exporter(tmp_path):
    stack = services("--profile=graphs")
    copy_mounts(stack["prometheus"], tmp_path)
    config = tmp_path / "etc/prometheus/prometheus.yml"
    assert "1 rule files found" in output("promtool", "check", "config", config)
    (job,) = yaml.safe_load(config.read_text())["scrape_configs"]
    port = stack["accelstat"]["ports"][0]["target"]
    assert job["static_configs"] == [{"targets": [f"accelstat:{port}"]}]
    assert f"--listen=:{port}" in stack["accelstat"]["command"]


def test_grafana_gets_prometheus_and_each_dashboard(tmp_path):
    stack = services("--profile=graphs")
    copy_mounts(stack["grafana"], tmp_path)

    def provided(kind):
        (path,) = (tmp_path / "etc/grafana/provisioning" / kind).iterdir()
        return yaml.safe_load(path.read_text())

    (source,) = provided("datasources")["datasources"]
    assert source["url"] == f"http://prometheus:{stack['prometheus']['ports'][0]['target']}"
    (provider,) = provided("dashboards")["providers"]
    seen = {path.name for path in (tmp_path / provider["options"]["path"][1:]).iterdir()}
    assert seen == {path.name for path in (CHECKOUT / "dashboards").glob("*.json")}
