"""Tests what helm renders from the chart, and that the plain manifests match."""

import json
import shutil
import subprocess
import tarfile

import pytest
import yaml

from .chart import CHART, CHECKOUT, EKS, MANIFESTS, NVIDIA, ON, UNPRIVILEGED, VARIANTS
from .chart import helm, image_of, one, pod_of, render, template

RULES = yaml.safe_load((CHECKOUT / "deploy" / "prometheus" / "rules.yml").read_text())


@pytest.mark.parametrize("variant", VARIANTS)
def test_helm_lint_passes(variant):
    result = helm("lint", "--strict", "--kube-version=1.30.0", CHART, values=VARIANTS[variant])
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(
    "key, values",
    [
        ("mode", {"mode": "root"}),
        ("servicemonitor", {"servicemonitor": ON}),
        ("secretname", {"tls": {"secretname": "certificate"}}),
        ("token", {"token": "the token itself"}),
        ("enabled", {"networkPolicy": {"enabled": "false"}}),
        ("from", {"networkPolicy": ON | {"from": []}}),
        ("port", {"port": 80}),
        ("interval", {"interval": "50ms"}),
        ("interval", {"scrape": {"interval": 15}}),
        ("watch", {"watch": ["deployment:llm"]}),
        ("maxProcessGroups", {"maxProcessGroups": -1}),
        ("repository", {"image": {"repository": "accelstat:0.1.0"}}),
        ("variant", {"image": {"variant": "musl"}}),
        ("seccompProfile", {"seccompProfile": {"type": "unconfined"}}),
        ("memory", {"resources": {"limits": {"memory": "128MB"}}}),
        ("grafana_dashboard", {"dashboards": {"labels": {"grafana_dashboard": 1}}}),
    ],
)
def test_schema_rejects_an_invalid_value(key, values):
    result = template(values)
    assert result.returncode != 0
    assert "schema" in result.stderr and key in result.stderr


@pytest.mark.parametrize(
    "why, values",
    [
        ("watch needs mode: full", UNPRIVILEGED | {"watch": ["ollama"]}),
        ("monitor.enabled needs mode: full", UNPRIVILEGED | {"neuron": {"monitor": ON}}),
        ("vram.enabled needs mode: full", UNPRIVILEGED | {"intel": {"vram": ON}}),
        ("compat needs neuron.monitor", {"neuron": {"compat": True}}),
        ("needs service.enabled", {"serviceMonitor": ON, "service": {"enabled": False}}),
        ("scraped twice", {"serviceMonitor": ON, "podMonitor": ON}),
        ("scraped twice", {"podMonitor": ON, "scrapeAnnotations": True}),
        ("longer than scrape.interval", {"scrape": {"interval": "30s", "timeout": "1m"}}),
        ("Set both seccompProfile", {"seccompProfile": {"type": "Localhost"}}),
        ("Set both seccompProfile", {"seccompProfile": {"localhostProfile": "perf.json"}}),
        ("Unconfined needs mode: full", UNPRIVILEGED | {"seccompProfile": {"type": "Unconfined"}}),
        ("needs image.variant: static", EKS | {"image": {"variant": "glibc"}}),
        ("amd.privileged needs mode: full", UNPRIVILEGED | {"amd": {"privileged": True}}),
        ("needs image.variant: glibc", {"nvidia": ON}),
        ("privileged needs nvidia.enabled", {"nvidia": {"privileged": True}}),
        ("nvidia.privileged needs mode: full", VARIANTS["nvidia-mig"] | UNPRIVILEGED),
        ("no alert Misspelt", {"prometheusRule": ON | {"disabledAlerts": ["Misspelt"]}}),
    ],
)
def test_conflicting_values_are_rejected_with_the_reason(why, values):
    result = template(values)
    assert result.returncode != 0 and why in result.stderr


def test_chart_has_the_version_of_the_binary(accelstat):
    version = accelstat.output("--version").split()[1]
    assert pod_of(render({}))["containers"][0]["image"] == f"accelstat:{version}"
    glibc = {"repository": "localhost/a", "variant": "glibc"}
    assert image_of({"image": glibc}) == f"localhost/a:{version}-glibc"
    assert image_of({"image": glibc | {"tag": "mine"}}) == "localhost/a:mine"


@pytest.mark.parametrize(
    "values, command",
    [
        ({}, "docker build -t REGISTRY/accelstat:"),
        (EKS, "docker build -t REGISTRY/accelstat:"),
        ({"image": {"variant": "glibc"}}, "docker build --target glibc -t REGISTRY/accelstat:"),
    ],
)
def test_checkout_without_an_image_stops_and_says_what_to_do(values, command):
    result = template(values, repository=None)
    assert result.returncode != 0
    for words in ("has no image", command, "--set image.repository="):
        assert words in result.stderr


def test_image_on_the_nodes_needs_no_repository():
    assert image_of({"image": {"tag": "dev"}}) == "accelstat:dev"
    assert image_of({"image": {"pullPolicy": "Never"}}).startswith("accelstat:")


def test_released_values_give_the_same_pod(tmp_path):
    """`helm upgrade --reuse-values` replaces the chart's defaults with the old release's."""
    released = CHECKOUT / "tests" / "released" / "chart-values.yaml"
    reused = shutil.copytree(CHART, tmp_path / "chart", ignore=shutil.ignore_patterns("files"))
    shutil.copy(released, reused / "values.yaml")
    values = yaml.safe_load(released.read_text())
    pod = pod_of(render({}, reused))
    assert pod == pod_of(render(values))
    assert pod["securityContext"]["seccompProfile"] == {"type": "RuntimeDefault"}
    assert image_of({}, reused) == image_of(values) == pod["containers"][0]["image"]


@pytest.mark.parametrize("variant", ["cri-o", "customised"])
def test_seccomp_profile_reaches_the_pod(variant):
    values = VARIANTS[variant]
    assert pod_of(render(values))["securityContext"]["seccompProfile"] == values["seccompProfile"]


@pytest.mark.parametrize("name", ["monitoring", "i915_monitoring"])
def test_intel_monitoring_resource_is_requested_by_either_name(name):
    values = {"intel": {"vram": ON | {"resource": f"gpu.intel.com/{name}"}}}
    limits = pod_of(render(values))["containers"][0]["resources"]["limits"]
    assert limits == {"memory": "128Mi", f"gpu.intel.com/{name}": 1}


@pytest.mark.parametrize("variant", VARIANTS)
def test_no_variant_has_more_privileges_than_it_needs(variant):
    pod = pod_of(render(VARIANTS[variant]))
    assert pod["automountServiceAccountToken"] is False and "hostNetwork" not in pod
    writable = {volume["name"] for volume in pod.get("volumes", []) if "emptyDir" in volume}
    containers = pod["containers"] + pod.get("initContainers", [])
    for container in containers:
        assert container["securityContext"]["readOnlyRootFilesystem"]
        for mount in container.get("volumeMounts", []):
            assert mount.get("readOnly") or mount["name"] in writable
            assert "subPath" not in mount
    privileged = [c["name"] for c in containers if c["securityContext"].get("privileged")]
    needs_it = variant in ("eks", "eks-secured", "vram", "nvidia-mig")
    assert privileged == (["accelstat"] if needs_it else [])


def test_amd_value_makes_the_container_privileged():
    (container,) = pod_of(render({"amd": {"privileged": True}}))["containers"]
    assert container["securityContext"]["privileged"]


def test_nvidia_values_see_every_gpu_and_request_none():
    pod = pod_of(render(NVIDIA | {"extraEnv": [{"name": "A", "value": "b"}]}))
    (container,) = pod["containers"]
    assert (pod["runtimeClassName"], pod["hostPID"]) == ("nvidia", True)
    assert container["image"].endswith("-glibc")
    assert {variable["name"]: variable["value"] for variable in container["env"]} == {
        "NVIDIA_VISIBLE_DEVICES": "all",
        "NVIDIA_DRIVER_CAPABILITIES": "utility",
        "A": "b",
    }
    assert "nvidia" not in json.dumps(container["resources"])
    assert "runtimeClassName" not in pod_of(render(VARIANTS["nvidia-mig"]))


@pytest.mark.parametrize("variant", VARIANTS)
def test_selectors_find_the_pods(variant):
    resources = render(VARIANTS[variant])
    pods = one("DaemonSet", resources)["spec"]["template"]["metadata"]["labels"]
    for resource in resources:
        spec = resource.get("spec", {})
        if selector := spec.get("selector") or spec.get("podSelector"):
            by_service = resource["kind"] == "ServiceMonitor"
            labels = one("Service", resources)["metadata"]["labels"] if by_service else pods
            assert selector.get("matchLabels", selector).items() <= labels.items()


def test_annotations_follow_the_port_and_tls():
    values = {"scrapeAnnotations": True, "port": 8000, "tls": {"secretName": "certificate"}}
    assert one("DaemonSet", render(values))["spec"]["template"]["metadata"]["annotations"] == {
        "prometheus.io/scrape": "true",
        "prometheus.io/port": "8000",
        "prometheus.io/scheme": "https",
    }


def test_packaged_chart_contains_the_rules_and_dashboards_unchanged(tmp_path):
    assert helm("package", CHART, f"--destination={tmp_path}").returncode == 0
    (archive,) = tmp_path.iterdir()
    boards = sorted((CHECKOUT / "dashboards").glob("*.json"))
    with tarfile.open(archive) as packed:
        assert {name for name in packed.getnames() if "/files/" in name} == {
            "accelstat/files/rules.yml",
            *(f"accelstat/files/dashboards/{board.name}" for board in boards),
        }
    resources = render(EKS, archive)
    assert one("PrometheusRule", resources)["spec"] == RULES
    assert {
        name: json.loads(text) for r in resources for name, text in r.get("data", {}).items()
    } == {f"accelstat-{board.name}": json.loads(board.read_text()) for board in boards}


def test_only_the_disabled_alert_is_left_out():
    def rules_of(spec):
        return [rule for group in spec["groups"] for rule in group["rules"]]

    name = next(rule["alert"] for rule in rules_of(RULES) if "alert" in rule)
    resources = render({"prometheusRule": ON | {"disabledAlerts": [name]}})
    assert rules_of(one("PrometheusRule", resources)["spec"]) == [
        rule for rule in rules_of(RULES) if rule.get("alert") != name
    ]


def test_plain_manifests_are_up_to_date(tmp_path):
    def files(folder):
        return {path.relative_to(folder): path.read_text() for path in folder.rglob("*.yaml")}

    subprocess.run([MANIFESTS / "generate", tmp_path], check=True)
    fresh, committed = files(tmp_path), files(MANIFESTS)
    stale = [str(name) for name in fresh | committed if fresh.get(name) != committed.get(name)]
    assert not stale, "run deploy/kubernetes/generate"


@pytest.mark.parametrize(
    "folder, values",
    [
        (".", {key: EKS[key] for key in ("serviceMonitor", "prometheusRule", "dashboards")}),
        ("full", {}),
        ("unprivileged", UNPRIVILEGED),
        ("eks-neuron", EKS),
    ],
)
def test_kustomize_output_equals_helm_output(folder, values):
    def by_name(resources):
        return {(r["kind"], r["metadata"]["name"]): r for r in resources}

    built = by_name(
        yaml.safe_load_all(subprocess.check_output(["kubectl", "kustomize", MANIFESTS / folder]))
    )
    del built["Namespace", "accelstat"]
    assert built == by_name(render(values))
