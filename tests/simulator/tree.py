"""A directory that stands for a machine's root."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

MAX_OPEN_FILES = 200  # macOS allows a process 256 by default.


def _make_parent(path: str) -> None:
    parent = path.rpartition("/")[0]
    if not os.access(parent, os.F_OK):
        os.makedirs(parent, exist_ok=True)


class Tree:
    """Paths are absolute, as the machine would know them. A reader never sees half a file."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._prefix = f"{root}/"
        self._written: dict[str, bytes | str] = {}
        self._open_files: dict[str, int] | None = None
        # A test may change files while the machine's thread does.
        self._lock = threading.Lock()
        root.mkdir(parents=True, exist_ok=True)

    def path(self, path: str) -> Path:
        return self.root / path.lstrip("/")

    @contextmanager
    def writing_in_place(self) -> Iterator[None]:
        """Makes writes several times faster, for a reader that never reads during one."""
        self._open_files = {}
        try:
            yield
        finally:
            for descriptor in self._open_files.values():
                os.close(descriptor)
            self._open_files = None

    def write(self, path: str, value: object) -> None:
        """Writes bytes as they are, and anything else as a line of text."""
        content: bytes | str = value if isinstance(value, bytes) else f"{value}\n"
        with self._lock:
            self._write(path, content)

    def _write(self, path: str, content: bytes | str) -> None:
        before = self._written.get(path)
        if before == content:
            return
        target, data = self._prefix + path, os.fsencode(content)
        if before is None:
            _make_parent(target)
        if self._open_files is None:
            scratch = self._prefix + ".scratch"
            with open(scratch, "wb") as file:
                file.write(data)
            os.replace(scratch, target)
        elif before is not None and path in self._open_files:
            os.pwrite(self._open_files[path], data, 0)
            if len(data) < len(os.fsencode(before)):
                os.ftruncate(self._open_files[path], len(data))
        else:
            descriptor = os.open(target, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)
            os.write(descriptor, data)
            if len(self._open_files) < MAX_OPEN_FILES:
                self._open_files[path] = descriptor
            else:
                os.close(descriptor)
        self._written[path] = content

    def write_all(self, folder: str, files: dict[str, object]) -> None:
        for name, value in files.items():
            self.write(f"{folder}/{name}", value)

    def folder(self, path: str) -> None:
        os.makedirs(self._prefix + path, exist_ok=True)

    def link(self, path: str, text: str) -> None:
        target = self._prefix + path
        _make_parent(target)
        if os.path.lexists(target):
            os.unlink(target)
        os.symlink(text, target)

    def link_to(self, path: str, target: str) -> None:
        """Makes a relative link that ends in its target's name, as those in /sys do."""
        parent = os.path.relpath(os.path.dirname(target), os.path.dirname(path))
        self.link(path, os.path.join(parent, os.path.basename(target)))

    def move(self, source: str, target: str) -> None:
        with self._lock:
            self.path(source).rename(self.path(target))
            self._forget(source)

    def remove(self, path: str) -> None:
        """Takes away a file, a link or a whole folder in one step."""
        grave = self.root / ".removed"
        with self._lock:
            self.path(path).rename(grave)
            if grave.is_symlink() or grave.is_file():
                grave.unlink()
            else:
                shutil.rmtree(grave)
            self._forget(path)

    def _forget(self, path: str) -> None:
        for known in [p for p in self._written if p == path or p.startswith(path + "/")]:
            del self._written[known]
            if self._open_files and known in self._open_files:
                os.close(self._open_files.pop(known))
