"""Runs a pod's containers on a simulated node, as closely as unshare, mount and setpriv allow.

Commands, arguments, volumes, read-only mounts, users and capabilities are applied. Seccomp,
AppArmor, masked paths and cgroups are not, and the port is moved to loopback.
"""

import os
import re
import shlex
import shutil
import ssl
import subprocess
import sys
import tempfile
import urllib.error
import urllib.request
from pathlib import Path

from ..e2e.programs import PATIENCE_SECONDS, Metrics, eventually, free_port, start
from .chart import CHECKOUT

MONITOR = "opt/aws/neuron/bin/neuron-monitor"
IMAGE_USER = 65534
# glibc allows eight malloc arenas per CPU by default, and a trn2.48xlarge has 192 CPUs.
MANY_CPUS = f"MALLOC_ARENA_MAX={8 * 192}"


def _copy_program(program, root, name):
    libraries = subprocess.run(["ldd", program], capture_output=True, text=True).stdout
    for source, target in [(program, name), *((p, p) for p in re.findall(r"/\S+", libraries))]:
        (root / target[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, root / target[1:])


def _bind(source, target, read_only=True):
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        target.mkdir() if Path(source).is_dir() else target.touch()
    return ["mount", "--bind", *(["-o", "ro"] if read_only else []), source, target]


def _setpriv(context, group):
    user = context.get("runAsUser", IMAGE_USER)
    options = [f"--reuid={user}", f"--regid={context.get('runAsGroup', 0)}"]
    options.append("--clear-groups" if group is None else f"--groups={group}")
    if not context.get("privileged"):
        assert context["capabilities"]["drop"] == ["ALL"]
        added = "".join(f",+{name.lower()}" for name in context["capabilities"].get("add", []))
        options += [f"--bounding-set=-all{added}", "--inh-caps=-all"]
    if context.get("allowPrivilegeEscalation") is False:
        options.append("--no-new-privs")
    return ["/setpriv", *options, "--"]


class Pod:
    def __init__(self, spec, node, accelstat, folder, secrets=None, workload=None):
        """`secrets` gives each Secret's data. With a `workload`, which is a shell command, the
        node's /proc is the kernel's own, in a pid namespace with only the workload and the pod."""
        self.spec, self.node, self.binary, self.folder = spec, node, accelstat.binary, folder
        self.secrets, self.workload = secrets or {}, workload
        self.group = spec["securityContext"].get("fsGroup")
        node.tree.folder("/var/log/containers")  # The kubelet creates this folder at startup.
        self.volumes = {volume["name"]: self._volume(volume) for volume in spec.get("volumes", [])}
        for container in spec.get("initContainers", []):
            subprocess.run(self._command(container), check=True, timeout=PATIENCE_SECONDS)

        (container,) = spec["containers"]
        (port,) = container["ports"]
        self.address = f"127.0.0.1:{free_port()}"
        arguments = list(container["args"])
        arguments[
            arguments.index(f"--listen=:{port['containerPort']}")
        ] = f"--listen={self.address}"
        self.process = start(accelstat.cleanup, self._command(container | {"args": arguments}))
        self.scheme = container["readinessProbe"]["httpGet"]["scheme"].lower()
        for probe in (container[name]["httpGet"] for name in ("readinessProbe", "livenessProbe")):
            assert (probe["port"], probe["scheme"].lower()) == (port["name"], self.scheme)
            eventually(lambda: self.process.poll() is not None or self.get(probe["path"])[0] == 200)
            assert self.process.poll() is None

    def get(self, path, token=None):
        """Returns the status and body. Like the kubelet, this does not verify the certificate."""
        trusting = urllib.request.HTTPSHandler(context=ssl._create_unverified_context())
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), trusting)
        opener.addheaders = [("Authorization", f"Bearer {token}")] if token else []
        try:
            url = f"{self.scheme}://{self.address}{path}"
            with opener.open(url, timeout=PATIENCE_SECONDS) as response:
                return response.code, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, ""

    def metrics(self):
        status, text = self.get("/metrics")
        assert status == 200
        return Metrics(text)

    def until(self, name, **labels):
        return eventually(lambda: (found := self.metrics()).find(name, **labels) and found)

    def status(self):
        """Returns the fields of /proc/PID/status for the container's process."""
        pid = self.process.pid
        while Path(f"/proc/{pid}/comm").read_text() != "accelstat\n":
            (pid,) = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
        return {key: value.strip() for key, value in (line.split(":", 1) for line in lines)}

    def rotate(self, secrets):
        self.secrets = secrets
        for volume in self.spec["volumes"]:
            if "secret" in volume:
                self._volume(volume)

    def _volume(self, volume):
        if host := volume.get("hostPath"):
            path = self.node.tree.path(host["path"])
            if host.get("type") == "DirectoryOrCreate":
                path.mkdir(parents=True, exist_ok=True)
            assert {"File": path.is_file, "Directory": path.is_dir}.get(
                host.get("type"), path.exists
            )()
            return path
        path = self.folder / "volumes" / volume["name"]
        path.mkdir(parents=True, exist_ok=True)
        if "emptyDir" in volume:
            path.chmod(0o777)
        else:
            self._write_secret(path, volume["secret"])
        return path

    def _write_secret(self, path, source):
        """Like the kubelet, writes each file as a link through ..data, then swaps ..data."""
        version = Path(tempfile.mkdtemp(prefix="..", dir=path))
        version.chmod(0o755)
        for item in source["items"]:
            file = version / item["path"]
            file.write_text(self.secrets[source["secretName"]][item["key"]])
            file.chmod(source["defaultMode"])
            os.chown(file, 0, self.group or 0)
            if not (path / file.name).is_symlink():
                (path / file.name).symlink_to(f"..data/{file.name}")
        (path / "..data_tmp").symlink_to(version.name)
        (path / "..data_tmp").replace(path / "..data")

    def _image(self, name, root):
        """Fills `root`, and returns the mounts that complete it."""
        if name.startswith("accelstat:"):
            _copy_program(self.binary, root, "/accelstat")
            _copy_program(shutil.which("setpriv"), root, "/setpriv")
            return []
        # This machine's programs and the simulator's monitor stand in for AWS's image.
        assert "/neuron-monitor:" in name
        shutil.copy(shutil.which("setpriv"), root)
        (root / MONITOR).parent.mkdir(parents=True)
        shutil.copy(self.node.tree.path(MONITOR), root / MONITOR)
        folders = {"/usr", "/bin", "/lib", "/lib64", sys.base_prefix, sys.prefix}
        paths = [*sorted(filter(os.path.isdir, folders)), CHECKOUT / "tests", self.node.tree.root]
        return [_bind(path, root / str(path)[1:]) for path in paths]

    def _command(self, container):
        root = self.folder / container["name"]
        (root / "proc").mkdir(parents=True)
        context = container["securityContext"]
        mounts = [
            _bind(self.volumes[m["name"]], root / m["mountPath"][1:], m.get("readOnly", False))
            for m in container.get("volumeMounts", [])
        ]
        steps = [
            ["mount", "--bind", root, root],
            ["mount", "-t", "proc", "proc", root / "proc"],
            _bind(self.node.tree.path("/sys"), root / "sys"),
            *(_bind(f"/dev/{n}", root / "dev" / n, False) for n in ("null", "urandom")),
            *mounts,
        ]
        (root / "dev" / "fd").symlink_to("/proc/self/fd")
        # Mount the image's folders last, because a checkout may lie under a mount such as /tmp.
        for *mount, target in self._image(container["image"], root):
            steps += [["mkdir", "-p", target], [*mount, target]]
        if context["readOnlyRootFilesystem"]:
            steps.append(["mount", "-o", "remount,bind,ro", root])
        variables = [MANY_CPUS, *(f"{v['name']}={v['value']}" for v in container.get("env", []))]
        steps.append(
            ["exec", "env", "-i", "PATH=/usr/bin:/bin", *variables, shutil.which("chroot"), root]
            + _setpriv(context, self.group)
            + container.get("command", ["/accelstat"])
            + container.get("args", [])
        )
        lines = [shlex.join(map(str, step)) for step in steps]
        if self.workload:
            assert self.spec["hostPID"]
            node_proc = shlex.quote(str(self.node.tree.path("/proc")))
            lines[:0] = [f"mount -t proc proc {node_proc}", f"{self.workload} &"]
        # A change of user clears the signal that --kill-child sets, so pid 1 stays root and waits.
        script = "(\n" + "\n".join(lines) + "\n); exit"
        return ["unshare", "--mount", "--pid", "--kill-child", "sh", "-ec", script]
