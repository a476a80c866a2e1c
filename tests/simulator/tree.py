"""A directory that stands for a machine's root."""

import os
import shutil
from pathlib import Path


class Tree:
    """Paths are absolute, as the machine would know them. A reader never sees half a file."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._written: dict[str, bytes] = {}
        root.mkdir(parents=True, exist_ok=True)

    def path(self, path: str) -> Path:
        return self.root / path.lstrip("/")

    def write(self, path: str, value: object) -> None:
        """Writes bytes as they are, and anything else as a line of text."""
        content = value if isinstance(value, bytes) else os.fsencode(f"{value}\n")
        if self._written.get(path) == content:
            return
        target = self.path(path)
        if path not in self._written:
            target.parent.mkdir(parents=True, exist_ok=True)
        scratch = self.root / ".scratch"
        scratch.write_bytes(content)
        scratch.replace(target)
        self._written[path] = content

    def write_all(self, folder: str, files: dict[str, object]) -> None:
        for name, value in files.items():
            self.write(f"{folder}/{name}", value)

    def folder(self, path: str) -> None:
        self.path(path).mkdir(parents=True, exist_ok=True)

    def link(self, path: str, text: str) -> None:
        self.path(path).parent.mkdir(parents=True, exist_ok=True)
        self.path(path).unlink(missing_ok=True)
        self.path(path).symlink_to(text)

    def link_to(self, path: str, target: str) -> None:
        """Makes a relative link that ends in its target's name, as those in /sys do."""
        parent = os.path.relpath(os.path.dirname(target), os.path.dirname(path))
        self.link(path, os.path.join(parent, os.path.basename(target)))

    def move(self, source: str, target: str) -> None:
        self.path(source).rename(self.path(target))
        self._forget(source)

    def remove(self, path: str) -> None:
        """Takes away a file, a link or a whole folder in one step."""
        grave = self.root / ".removed"
        self.path(path).rename(grave)
        if grave.is_symlink() or grave.is_file():
            grave.unlink()
        else:
            shutil.rmtree(grave)
        self._forget(path)

    def _forget(self, path: str) -> None:
        for known in [p for p in self._written if p == path or p.startswith(path + "/")]:
            del self._written[known]
