"""The images, from the folder that scripts/prepare-image fills."""

import json
import platform
from pathlib import Path

import pytest

from .installed import CHECKOUT, LOOPBACK, assert_serves, output, serve

PROCESSORS = {"amd64": "x86_64", "arm64": "aarch64"}


@pytest.fixture
def buildah(root):
    storage = [f"--root={root}/storage", f"--runroot={root}/run", "--storage-driver=vfs"]
    return ["buildah", *storage]


def build(buildah, architecture):
    """Returns the name of a container of the image, and the image's settings."""
    target = f"--platform=linux/{architecture}"
    context = CHECKOUT / "build-image"
    output(*buildah, "bud", "--pull-never", "--isolation=chroot", target, "--tag=a", context)
    image = json.loads(output(*buildah, "inspect", "--type=image", "a"))["OCIv1"]
    assert image["architecture"] == architecture
    output(*buildah, "from", "--pull-never", target, "--name=box", "a")
    return "box", image["config"]


@pytest.mark.parametrize("architecture", PROCESSORS)
def test_image_holds_the_right_binary_and_the_licences(buildah, architecture, cleanup):
    container, config = build(buildah, architecture)
    assert config["Entrypoint"] + config["Cmd"] == ["/accelstat", "serve", "--listen=:10137"]
    assert config["User"] == "65534:65534"
    files = Path(output(*buildah, "mount", container).strip())
    assert {path.name for path in files.iterdir()} == {"accelstat", "copyright"}
    assert "The C and C++ runtimes" in (files / "copyright").read_text()
    emulator = f"qemu-{PROCESSORS[architecture]}"
    assert_serves(serve(cleanup, emulator, files / "accelstat", *config["Cmd"], LOOPBACK))


def test_the_image_serves_as_its_own_user_without_other_files(buildah, cleanup):
    (native,) = (name for name in PROCESSORS if PROCESSORS[name] == platform.machine())
    container, config = build(buildah, native)
    command = [*config["Entrypoint"], *config["Cmd"], LOOPBACK]
    # The PID namespace ends buildah's child, which would otherwise outlive buildah.
    alone = ["unshare", "--pid", "--kill-child", "--mount-proc"]
    run = [*alone, *buildah, "--log-level=error", "run", "--isolation=chroot", container, "--"]
    assert_serves(serve(cleanup, *run, *command))
