"""Writes container images as OCI archives, without a builder."""

import hashlib
import io
import json
import platform
import re
import subprocess
import tarfile
from pathlib import Path

MEDIA_TYPE = "application/vnd.oci.image."
ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]


def _tar(files):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, content in files.items():
            entry = tarfile.TarInfo(name.lstrip("/"))
            entry.size, entry.mode = len(content), 0o755
            tar.addfile(entry, io.BytesIO(content))
    return archive.getvalue()


def program_files(program, name):
    """Returns the files of an image that has `program` at `name`, with its shared libraries."""
    libraries = subprocess.run(["ldd", program], capture_output=True, text=True).stdout
    paths = {name: program} | {path: path for path in re.findall(r"/\S+", libraries)}
    return {target: Path(source).read_bytes() for target, source in paths.items()}


def write_image(path, files, **config):
    """`files` gives each file's content. `config` has the image's settings, such as Entrypoint."""
    blobs = {}

    def add(kind, content):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        digest = hashlib.sha256(content).hexdigest()
        blobs[f"blobs/sha256/{digest}"] = content
        return {"mediaType": MEDIA_TYPE + kind, "digest": f"sha256:{digest}", "size": len(content)}

    layer = add("layer.v1.tar", _tar(files))
    settings = {"architecture": ARCHITECTURE, "os": "linux", "config": config}
    settings["rootfs"] = {"type": "layers", "diff_ids": [layer["digest"]]}
    manifest = {"schemaVersion": 2, "config": add("config.v1+json", settings), "layers": [layer]}
    index = {"schemaVersion": 2, "manifests": [add("manifest.v1+json", manifest)]}
    layout = {"index.json": index, "oci-layout": {"imageLayoutVersion": "1.0.0"}}
    path.write_bytes(_tar(blobs | {name: json.dumps(v).encode() for name, v in layout.items()}))
    return path
