"""A real API server validates every variant of the chart and every kustomization."""

from contextlib import ExitStack

import pytest

from .chart import CHART, MANIFESTS, VARIANTS, helm, one, pod_of, render
from .cluster import Cluster

STRICT = ("apply", "--dry-run=server", "--validate=strict")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ExitStack() as cleanup:
        cluster = Cluster(tmp_path_factory.mktemp("cluster"), cleanup)
        cluster.kubectl_ok("apply", f"--filename={MANIFESTS / 'full' / 'namespace.yaml'}")
        cluster.kubectl_ok("create", "namespace", "strict")
        cluster.kubectl_ok(
            "label", "namespace", "strict", "pod-security.kubernetes.io/enforce=restricted"
        )
        # NVIDIA's GPU operator would have made this class.
        runtime = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "handler": "nvidia"}
        cluster.kubectl_ok("apply", resources=[runtime | {"metadata": {"name": "nvidia"}}])
        yield cluster


def as_pod(resources, namespace):
    """Returns the Pod that the DaemonSet would create. Pod Security is enforced only on Pods."""
    metadata = {"name": "accelstat", "namespace": namespace}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod_of(resources)}


@pytest.mark.parametrize("variant", VARIANTS)
def test_variant_is_accepted(cluster, variant):
    resources = render(VARIANTS[variant])
    resources.append(as_pod(resources, "accelstat"))
    assert cluster.kubectl_ok(*STRICT, resources=resources).count(" created ") == len(resources)


@pytest.mark.parametrize(
    "folder", sorted(str(p.parent.relative_to(MANIFESTS)) for p in MANIFESTS.rglob("kustom*.yaml"))
)
def test_kustomization_is_accepted(cluster, folder):
    assert " created " in cluster.kubectl_ok(*STRICT, f"--kustomize={MANIFESTS / folder}")


def test_misspelt_field_is_rejected(cluster):
    daemons = one("DaemonSet", render({}))
    daemons["spec"]["template"]["spec"]["hostPid"] = True
    assert "unknown field" in cluster.kubectl(*STRICT, resources=[daemons]).stderr


@pytest.mark.parametrize("variant", ["unprivileged", "unprivileged-secured"])
def test_unprivileged_mode_meets_the_restricted_standard(cluster, variant):
    pod = as_pod(render(VARIANTS[variant]), "strict")
    assert " created " in cluster.kubectl_ok(*STRICT, resources=[pod])


def test_full_mode_violates_the_restricted_standard(cluster):
    result = cluster.kubectl(*STRICT, resources=[as_pod(render({}), "strict")])
    assert "violates PodSecurity" in result.stderr


def test_helm_installs_upgrades_and_uninstalls(cluster):
    def release(*arguments, values=None):
        where = [f"--kubeconfig={cluster.config}", "--namespace=release"]
        result = helm(*arguments, *where, values=values)
        assert result.returncode == 0, result.stderr
        kinds = "daemonsets,servicemonitors,podmonitors"
        listed = cluster.kubectl_ok("get", kinds, "--namespace=release", "--output=name")
        return {name.split(".")[0] for name in listed.split()}

    installed = release("install", "gpus", CHART, "--create-namespace", values=VARIANTS["eks"])
    assert installed == {"daemonset", "servicemonitor"}
    upgraded = release("upgrade", "gpus", CHART, values=VARIANTS["unprivileged-secured"])
    assert upgraded == {"daemonset", "podmonitor"}
    assert release("uninstall", "gpus") == set()
