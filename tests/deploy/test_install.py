"""Tests cmake --install and the .deb, each in a temporary root."""

import re
import shutil
from pathlib import Path

import pytest

from .installed import AS_NOBODY, LOOPBACK, ThrowAwayRoot, assert_serves, cached, output, serve

FILES = {
    "bin/accelstat",
    "bin/coreml-plan",
    "lib/systemd/system/accelstat.service",
    "share/bash-completion/completions/accelstat",
    "share/doc/accelstat/copyright",
    "share/fish/vendor_completions.d/accelstat.fish",
}


@pytest.fixture
def build(accelstat):
    return accelstat.binary.parent


@pytest.fixture
def source(build):
    return Path(cached(build, "CMAKE_HOME_DIRECTORY"))


@pytest.fixture
def machine(root, cleanup):
    return ThrowAwayRoot(cleanup, root)


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def test_a_user_installs_into_a_home_folder_and_serves(machine, source, build, cleanup):
    machine.overlay(source)
    machine.overlay(build)
    machine.run("chmod", "o+x", *source.parents, *build.parents)
    machine.run("rm", "-f", build / "install_manifest.txt")
    machine.run("install", "-d", "-o", "65534", "/home/a user", build)
    prefix = "/home/a user/.local"
    machine.run(*AS_NOBODY, "cmake", "--install", build, "--prefix", prefix)

    installed = files_under(machine.files / prefix[1:])
    assert installed == FILES | {
        "share/man/man1/accelstat.1",
        "share/zsh/site-functions/_accelstat",
    }
    manifest = machine.run("cat", build / "install_manifest.txt").splitlines()
    assert set(manifest) == {f"{prefix}/{name}" for name in installed}
    unit = f"{prefix}/lib/systemd/system/accelstat.service"
    assert f'ExecStart="{prefix}/bin/accelstat" serve\n' in machine.run("cat", unit)

    machine.hide(build)
    machine.hide(source)
    program = f"{prefix}/bin/accelstat"
    assert_serves(serve(cleanup, *machine.enter, *AS_NOBODY, program, "serve", LOOPBACK))


def test_the_deb_installs_serves_and_is_purged_cleanly(machine, source, build, tmp_path, cleanup):
    output("cpack", "--config", build / "CPackConfig.cmake", "-B", tmp_path, umask=0o077)
    (deb,) = tmp_path.glob("accelstat_*.deb")
    listing = [line.split() for line in output("dpkg-deb", "--contents", deb).splitlines()]
    assert {row[1] for row in listing} == {"root/root"}
    assert {row[0] for row in listing} == {"drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--"}
    assert {row[-1].removeprefix("./usr/") for row in listing if row[0][0] == "-"} == FILES | {
        "share/man/man1/accelstat.1.gz",
        "share/zsh/vendor-completions/_accelstat",
    }
    shared = "(NEEDED)" in output("readelf", "--dynamic", build / "accelstat")
    assert ("libc6 (>=" in output("dpkg-deb", "--field", deb, "Depends")) == shared

    shutil.copy(deb, machine.files / "run/accelstat.deb")
    machine.hide(build)
    machine.hide(source)
    # Container images of Debian leave out man pages.
    install = ["dpkg", "--path-include=*", "--install", "/run/accelstat.deb"]
    machine.run(*install)
    enabled = machine.files / "etc/systemd/system/multi-user.target.wants/accelstat.service"
    assert enabled.is_symlink()
    unit = "/usr/lib/systemd/system/accelstat.service"
    assert 'ExecStart="/usr/bin/accelstat" serve\n' in machine.run("cat", unit)
    assert machine.run("systemd-analyze", "verify", unit) == ""
    server = serve(cleanup, *machine.enter, "/usr/bin/accelstat", "serve", LOOPBACK)
    assert_serves(server)
    server.stop()

    machine.run("dpkg", "--purge", "accelstat")
    assert not enabled.is_symlink() and not (machine.files / "usr/bin/accelstat").exists()

    machine.run(*install)
    enabled.unlink()
    machine.run(*install)
    assert not enabled.is_symlink(), "an upgrade enabled a service that was turned off"


def test_each_bundled_library_has_its_licence(build):
    fetched = {path.name.removesuffix("-src") for path in build.glob("_deps/*-src")}
    fetched.discard("googletest")
    _, *parts = re.split(r"={80}\n(.+)\n={80}\n", (build / "copyright").read_text())
    notices = dict(zip(parts[::2], parts[1::2]))
    assert "libevent" in fetched
    for name in ["accelstat", "uPlot", *fetched]:
        assert re.search("Permission is|Apache License|Redistribution and use", notices[name])
    assert "Leon Sorokin" in notices["uPlot"]
