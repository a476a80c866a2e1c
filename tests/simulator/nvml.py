"""Installs the stand-in for NVML (tests/nvml/) in a simulated machine, and writes its state."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from .tree import Tree

FOLDER = "/nvml-stand-in"
LIBRARY = f"{FOLDER}/libnvidia-ml.so.1"
LOCATION = "NVML_STAND_IN"  # The variable that names the built library.

# The lines of one subject, by key. tests/nvml/state.h describes the file.
Lines = dict[str, Sequence[object]]


def find_stand_in_beside(program: Path) -> None:
    os.environ[LOCATION] = str(program.resolve().with_name("nvml_stand_in.so"))


class Nvml:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.path = tree.path(LIBRARY)
        self.wall_clock: Callable[[], float] = time.time
        self.lines: dict[str, Lines] = {"nvml": {}}
        self.overrides: dict[str, Lines] = {}  # Tests add faults here.
        tree.folder(FOLDER)
        tree.path(FOLDER).chmod(0o777)  # The library leaves its traces here, whoever loads it.
        self.install()

    def install(self, without: Iterable[str] = ()) -> None:
        """Copies the library, and misspells the symbols that an older one lacks."""
        built = Path(os.environ.get(LOCATION, ""))
        if not built.is_file():  # A static build has none, and could not load it.
            return
        code = built.read_bytes()
        for symbol in without:
            name = symbol.encode() + b"\0"
            assert name in code, symbol
            code = code.replace(name, b"x" + name[1:])
        self.tree.write(LIBRARY, code)

    def count(self, trace: str) -> int:
        """Returns the number of `calls` or `inits` so far, or 1 for `open` while NVML is open."""
        try:
            return os.stat(f"{self.tree.root}{FOLDER}/{trace}").st_size
        except FileNotFoundError:
            return 0

    def write(self) -> None:
        text = "".join(
            f"\n{subject} {key}:{''.join([f' {value}' for value in values])}"
            for subject, lines in self.lines.items()
            for key, values in (lines | self.overrides.get(subject, {})).items()
        )
        self.tree.write(f"{FOLDER}/state", text)
