"""Renders the Helm chart with the real helm."""

import copy
import functools
import json
import subprocess
from pathlib import Path

import yaml

CHECKOUT = Path(__file__).parents[2]
CHART = CHECKOUT / "deploy" / "helm" / "accelstat"
MANIFESTS = CHECKOUT / "deploy" / "kubernetes"
ON = {"enabled": True}
EKS = yaml.safe_load((CHART / "values-eks-neuron.yaml").read_text())
EKS_SYSFS = EKS | {"neuron": EKS["neuron"] | {"monitor": {"enabled": False}}}
NVIDIA = yaml.safe_load((CHART / "values-nvidia.yaml").read_text())
UNPRIVILEGED = {"mode": "unprivileged"}
SECURED = {"tls": {"secretName": "certificate"}, "token": {"secretName": "bearer", "key": "word"}}

VARIANTS = {
    "default": {},
    "unprivileged": UNPRIVILEGED,
    "eks": EKS,
    "eks-sysfs": EKS_SYSFS,
    "eks-secured": EKS
    | SECURED
    | {"networkPolicy": ON, "neuron": EKS["neuron"] | {"compat": True}},
    "unprivileged-secured": UNPRIVILEGED
    | SECURED
    | {"podMonitor": ON, "service": {"enabled": False}, "networkPolicy": ON},
    "nvidia": NVIDIA,
    "nvidia-mig": NVIDIA | {"nvidia": ON | {"privileged": True, "runtimeClassName": ""}},
    "annotations": {"scrapeAnnotations": True, "port": 8000},
    "vram": {"intel": {"vram": ON}},
    "vram-by-plugin": {"intel": {"vram": ON | {"resource": "gpu.intel.com/monitoring"}}},
    "cri-o": {"image": {"variant": "glibc"}, "seccompProfile": {"type": "Unconfined"}},
    "customised": {
        "image": {"repository": "localhost:5000/accelstat", "digest": "sha256:" + "0" * 64},
        "imagePullSecrets": [{"name": "registry"}],
        "fullnameOverride": "no",
        "watch": ["ollama", "namespace:ml-*"],
        "maxProcessGroups": 1000000,
        "extraArgs": ["--pid_label"],
        "extraEnv": [{"name": "NEURON_LOGICAL_NC_CONFIG", "value": "1"}],
        "extraVolumes": [{"name": "users", "hostPath": {"path": "/etc/passwd"}}],
        "extraVolumeMounts": [{"name": "users", "mountPath": "/host/etc/passwd", "readOnly": True}],
        "nodeSelector": None,
        "tolerations": [],
        "priorityClassName": "system-node-critical",
        "maxUnavailable": 2,
        "podLabels": {"team": "1", "app.kubernetes.io/name": "other"},
        "podAnnotations": {"note": "true"},
        "seLinuxOptions": {"type": "spc_t"},
        "seccompProfile": {"type": "Localhost", "localhostProfile": "perf.json"},
        "service": {"annotations": {"note": "true"}},
        "tls": {"secretName": "a", "serverName": "b", "ca": {"secretName": "c", "key": "d"}},
        "serviceMonitor": ON,
        "scrape": {
            "interval": "1m",
            "relabelings": [{"targetLabel": "cluster", "replacement": "lab"}],
            "metricRelabelings": [{"action": "drop", "sourceLabels": ["tag"], "regex": "test"}],
        },
        "dashboards": ON | {"namespace": "default", "annotations": {"grafana_folder": "GPUs"}},
    },
}


def helm(*arguments, values=None, repository="accelstat"):
    """`repository` is added to `values` unless they name one, as a checkout's chart has none."""
    given = [] if values is None else ["--values=-"]
    if given and repository:
        values = values | {"image": {"repository": repository} | values.get("image", {})}
    return subprocess.run(
        ["helm", *arguments, *given], input=json.dumps(values), capture_output=True, text=True
    )


def template(values, chart=CHART, repository="accelstat"):
    options = ["--namespace=accelstat", "--kube-version=1.30.0"]
    return helm("template", "accelstat", chart, *options, values=values, repository=repository)


@functools.cache
def _render(values_json, chart):
    result = template(json.loads(values_json), chart)
    assert result.returncode == 0, result.stderr
    return list(yaml.safe_load_all(result.stdout))


def render(values, chart=CHART):
    return copy.deepcopy(_render(json.dumps(values), chart))


def one(kind, resources):
    (found,) = [resource for resource in resources if resource["kind"] == kind]
    return found


def image_of(values, chart=CHART):
    """Returns the exporter's image, with no values but those given."""
    result = template(values, chart, repository=None)
    assert result.returncode == 0, result.stderr
    return pod_of(yaml.safe_load_all(result.stdout))["containers"][0]["image"]


def pod_of(resources):
    return one("DaemonSet", resources)["spec"]["template"]["spec"]
