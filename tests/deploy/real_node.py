"""A real kubelet and containerd that run static pods, with no API server and no network plugin."""

import json
import socket
import subprocess
from pathlib import Path

import yaml

from ..e2e.programs import Metrics, eventually, fetch, start
from .installed import output
from .oci import write_image

NAME = "accelstat-test-node"
SOCKET = "/run/containerd/containerd.sock"
BUSYBOX = "localhost/busybox:test"
STATUS_PORT = 10255

CONTAINERD = f"""
version = 2
# These would load kernel modules, or write outside /run and /var/lib.
disabled_plugins = [
  "io.containerd.snapshotter.v1.aufs", "io.containerd.snapshotter.v1.btrfs",
  "io.containerd.snapshotter.v1.devmapper", "io.containerd.snapshotter.v1.zfs",
  "io.containerd.internal.v1.opt",
]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{BUSYBOX}"
restrict_oom_score_adj = true
disable_apparmor = true  # A profile would stay loaded in the machine's kernel.
cni.conf_dir = "/run/cni"
"""

KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    "containerRuntimeEndpoint": f"unix://{SOCKET}",
    "cgroupDriver": "cgroupfs",
    "failSwapOn": False,
    "enableServer": False,
    "address": "127.0.0.1",
    "readOnlyPort": STATUS_PORT,
    "authentication": {"webhook": {"enabled": False}},
    "authorization": {"mode": "AlwaysAllow"},
    "makeIPTablesUtilChains": False,
    "protectKernelDefaults": True,
    "oomScoreAdj": 0,
    "volumePluginDir": "/var/lib/kubelet/volume-plugins",
    # How full the machine is must not evict a pod, or delete an image.
    "evictionHard": {"memory.available": "0%"},
    "imageGCHighThresholdPercent": 100,
}


class RealNode:
    def __init__(self, folder, cleanup, busybox):
        assert socket.gethostname() == NAME, "a kubelet may run only inside scripts/isolate-node"
        self.folder = folder
        self.manifests = folder / "manifests"
        self.manifests.mkdir()
        (folder / "containerd.toml").write_text(CONTAINERD)
        config = KUBELET | {"staticPodPath": str(self.manifests)}
        (folder / "kubelet.yaml").write_text(yaml.safe_dump(config))

        self._start(cleanup, "containerd", f"--config={folder}/containerd.toml")
        eventually(Path(SOCKET).exists)
        files = {"/busybox": busybox.read_bytes()}
        idle = ["/busybox", "sleep", "inf"]
        self.load(BUSYBOX, write_image(folder / "busybox.tar", files, Entrypoint=idle))
        self._start(cleanup, "kubelet", f"--config={folder}/kubelet.yaml")

    def _start(self, cleanup, program, *arguments):
        log = cleanup.enter_context(open(self.folder / f"{program}.log", "w"))
        start(cleanup, [program, *arguments], stdout=log, stderr=subprocess.STDOUT)

    def logs(self):
        """Returns the end of each log, which is lost when the node ends."""
        paths = [*self.folder.glob("*.log"), *Path("/var/log/pods").glob("*/*/*.log")]
        return "\n".join(f"--- {path}\n{path.read_text()[-1500:]}" for path in paths)

    def ctr(self, *arguments):
        return output("ctr", f"--address={SOCKET}", "--namespace=k8s.io", *arguments)

    def load(self, name, archive):
        self.ctr("images", "import", f"--index-name={name}", archive)

    def run(self, cleanup, namespace, name, spec, port=None):
        """Starts a pod, and returns it once it is ready. `cleanup` deletes it."""
        spec = spec | {"hostNetwork": True, "terminationGracePeriodSeconds": 1}
        metadata = {"namespace": namespace, "name": name}
        manifest = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
        pod = StaticPod(self, namespace, name, port)
        draft = self.folder / "draft"
        draft.write_text(json.dumps(manifest))
        draft.rename(pod.manifest)
        cleanup.callback(pod.delete)
        cleanup.callback(lambda: print(self.logs(), pod.containers()))  # Shown on a failure.
        eventually(lambda: (found := pod.containers()) and all(c["ready"] for c in found.values()))
        return pod


class StaticPod:
    def __init__(self, node, namespace, name, port):
        self.node, self.namespace, self.port = node, namespace, port
        self.name = f"{name}-{NAME}"  # The kubelet appends the node's name.
        self.manifest = node.manifests / f"{namespace}.{name}.json"

    def _listed(self):
        pods = json.loads(fetch(f"http://127.0.0.1:{STATUS_PORT}/pods").body)["items"] or []
        key = {"namespace": self.namespace, "name": self.name}
        return next((pod for pod in pods if key.items() <= pod["metadata"].items()), None)

    def containers(self):
        """Returns the kubelet's status of each container, by name."""
        status = (self._listed() or {}).get("status", {})
        return {entry["name"]: entry for entry in status.get("containerStatuses", [])}

    def _container_id(self, container):
        return self.containers()[container]["containerID"].removeprefix("containerd://")

    def cgroup(self, controller, container):
        top = Path("/sys/fs/cgroup", controller, "kubepods")
        (folder,) = top.glob(f"**/{self._container_id(container)}")
        return folder

    def execute(self, container, *command):
        """Runs a command with the container's user, capabilities and seccomp profile."""
        task = self._container_id(container)
        return self.node.ctr("tasks", "exec", "--exec-id=test", task, *command)

    def get(self, path):
        return fetch(f"http://127.0.0.1:{self.port}{path}")

    def metrics(self):
        return Metrics(self.get("/metrics").body.decode())

    def delete(self):
        self.manifest.unlink(missing_ok=True)
        eventually(lambda: not self._listed())
