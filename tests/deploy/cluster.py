"""A real kube-apiserver and etcd on loopback, with no nodes."""

import json
import os
import secrets
import subprocess

from ..e2e.programs import eventually, free_port, start

OPERATOR_KINDS = ("ServiceMonitor", "PodMonitor", "PrometheusRule")


def _placeholder_crd(kind):
    """Returns a CRD that accepts any field, because no package supplies the operator's CRDs."""
    plural, group = f"{kind.lower()}s", "monitoring.coreos.com"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }


class Cluster:
    def __init__(self, folder, cleanup):
        self.folder = folder
        self.config = folder / "kubeconfig"
        etcd, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        port, token = free_port(), secrets.token_hex()
        (folder / "tokens").write_text(f"{token},admin,1,system:masters\n")
        subprocess.run(["openssl", "genrsa", "-out", folder / "key", "2048"], check=True)
        programs = {
            "etcd": {
                "data-dir": folder / "etcd",
                "listen-client-urls": etcd,
                "advertise-client-urls": etcd,
                "listen-peer-urls": peers,
            },
            "kube-apiserver": {
                "etcd-servers": etcd,
                "bind-address": "127.0.0.1",
                "advertise-address": "127.0.0.1",
                "secure-port": port,
                "endpoint-reconciler-type": "none",
                "cert-dir": folder,
                "token-auth-file": folder / "tokens",
                "service-account-issuer": "test",
                "service-account-key-file": folder / "key",
                "service-account-signing-key-file": folder / "key",
                "service-cluster-ip-range": "10.0.0.0/24",
                "allow-privileged": "true",
                # No controller runs here to create a namespace's default service account.
                "disable-admission-plugins": "ServiceAccount",
            },
        }
        for program, flags in programs.items():
            log = cleanup.enter_context(open(folder / f"{program}.log", "w"))
            start(cleanup, [program, *(f"--{k}={v}" for k, v in flags.items())], stderr=log)
        server = {"server": f"https://127.0.0.1:{port}", "certificate-authority": "apiserver.crt"}
        config = {
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        self.config.touch(0o600)
        self.config.write_text(json.dumps(config))
        eventually(lambda: self.kubectl("get", "--raw=/readyz").returncode == 0)

        if real := os.environ.get("OPERATOR_CRDS"):
            self.kubectl_ok("create", f"--filename={real}")
        else:
            self.kubectl_ok("create", resources=[_placeholder_crd(kind) for kind in OPERATOR_KINDS])
        eventually(lambda: self.kubectl("get", ",".join(OPERATOR_KINDS)).returncode == 0)

    def kubectl(self, *arguments, resources=()):
        options = [f"--kubeconfig={self.config}", f"--cache-dir={self.folder / 'cache'}"]
        return subprocess.run(
            ["kubectl", *options, *arguments, *(["--filename=-"] if resources else [])],
            input="\n".join(map(json.dumps, resources)),
            capture_output=True,
            text=True,
        )

    def kubectl_ok(self, *arguments, **options):
        """Runs kubectl and returns its output. Fails on an error or a warning."""
        result = self.kubectl(*arguments, **options)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout
