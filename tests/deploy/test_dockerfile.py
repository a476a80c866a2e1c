"""Builds the images of the top Dockerfile from source, and runs them. Use scripts/test-image."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from .installed import CHECKOUT, LOOPBACK, assert_serves, output, serve


def run(*command):
    """Unlike `output`, this has no time limit."""
    subprocess.run([str(part) for part in command], check=True)


@pytest.fixture(scope="module")
def buildah(tmp_path_factory):
    """A buildah with storage of its own, which holds a minimal Debian 12 named localhost/base."""
    folder = tmp_path_factory.mktemp("buildah")
    command = ["buildah", f"--root={folder}/storage", f"--runroot={folder}/run"]
    command += ["--storage-driver=overlay", "--log-level=error"]
    output(*command, "from", "--name=base", "scratch")
    files = Path(output(*command, "mount", "base").strip())
    run("debootstrap", "--variant=minbase", "bookworm", files)
    for archive in files.glob("var/cache/apt/archives/*.deb"):
        archive.unlink()
    run(*command, "commit", "--rm", "base", "localhost/base")
    yield command
    output(*command, "rm", "--all")
    output(*command, "rmi", "--all", "--force")


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    """A fresh checkout, with the libraries' archives that this one has downloaded already."""
    folder = tmp_path_factory.mktemp("context")
    listed = output("git", "-C", CHECKOUT, "ls-files", "-z", "-co", "--exclude-standard")
    sources = [CHECKOUT / name for name in listed.split("\0")]
    for path in [*sources, *CHECKOUT.glob(".deps/*.tar"), *CHECKOUT.glob(".deps/uplot/uPlot*")]:
        if path.is_file():
            target = folder / path.relative_to(CHECKOUT)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, target)
    return folder


class Image:
    def __init__(self, buildah, context, *options):
        self.buildah = buildah
        how = ["--layers", "--pull-never", "--isolation=chroot", "--build-arg=BASE=localhost/base"]
        run(*buildah, "bud", *how, *options, "--tag=built", context)
        image = json.loads(output(*buildah, "inspect", "--type=image", "built"))["OCIv1"]
        self.config = image["config"]
        self.command = self.config["Entrypoint"] + self.config["Cmd"]
        assert self.command == ["/accelstat", "serve", "--listen=:10137"]
        assert self.config["User"] == "65534:65534"
        self.container = output(*buildah, "from", "--pull-never", "built").strip()
        self.files = Path(output(*buildah, "mount", self.container).strip())
        assert "OpenSSL" in (self.files / "copyright").read_text()

    def serve(self, cleanup):
        # The PID namespace ends buildah's child, which would otherwise outlive buildah.
        alone = ["unshare", "--pid", "--kill-child", "--mount-proc"]
        inside = [*self.buildah, "run", "--isolation=chroot", self.container, "--"]
        return serve(cleanup, *alone, *inside, *self.command, LOOPBACK)


def test_default_image_serves_with_only_the_static_binary(buildah, context, cleanup):
    image = Image(buildah, context)
    assert {path.name for path in image.files.iterdir()} == {"accelstat", "copyright"}
    assert_serves(image.serve(cleanup))


def test_glibc_image_serves_and_can_load_libraries(buildah, context, cleanup):
    image = Image(buildah, context, "--target=glibc")
    assert "dlopen@GLIBC" in output("readelf", "--wide", "--dyn-syms", image.files / "accelstat")
    assert_serves(image.serve(cleanup))
