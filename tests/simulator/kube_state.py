"""Stands in for kube-state-metrics, with the names and labels of its docs/pod-metrics.md."""

from dataclasses import dataclass

PHASES = ("Pending", "Running", "Succeeded", "Failed", "Unknown")


@dataclass(frozen=True)
class Pod:
    node: str
    namespace: str
    name: str
    requests: dict[str, int]  # By the name of an extended resource, as in a pod's spec.
    phase: str = "Running"


def exposition(pods: list[Pod]) -> str:
    lines = []
    for pod in pods:
        who = f'namespace="{pod.namespace}",pod="{pod.name}",uid="uid-{pod.name}"'
        lines += [
            f'kube_pod_status_phase{{{who},phase="{p}"}} {int(p == pod.phase)}' for p in PHASES
        ]
        requests = f'kube_pod_container_resource_requests{{{who},container="main",node="{pod.node}"'
        lines.append(f'{requests},resource="cpu",unit="core"}} 4')
        for resource, count in pod.requests.items():
            name = resource.replace(".", "_").replace("/", "_")
            lines.append(f'{requests},resource="{name}",unit="integer"}} {count}')
    return "\n".join(lines) + "\n"
