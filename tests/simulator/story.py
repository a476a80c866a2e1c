"""The clock that moves a simulated machine, and the things that happen on it."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .tree import Tree

TICK_SECONDS = 0.02

# Something that happens over time. It yields the seconds to wait before its next step.
Story = Iterator[float]


class Simulation(ABC):
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.uptime = 90_000.0
        self.variables: dict[str, str] = {}  # That accelstat needs, beside its root.
        self.lock = threading.RLock()  # Hold it to change or read a machine that is running.
        self._stories: list[tuple[float, Story]] = []

    @abstractmethod
    def advance_machine(self, seconds: float) -> None:
        """Moves the counters on, and writes the files."""

    def tell(self, story: Story) -> None:
        self._stories.append((self.uptime, story))

    def advance(self, seconds: float) -> None:
        with self.lock:
            self.uptime += seconds
            self.advance_machine(seconds)
            for due, story in [entry for entry in self._stories if entry[0] <= self.uptime]:
                self._stories.remove((due, story))
                if (wait := next(story, None)) is not None:
                    self._stories.append((due + wait, story))

    def run(self, wait: Callable[[float], bool]) -> None:
        """Follows the real clock until `wait`, which sleeps, returns true."""
        last = time.monotonic()
        while not wait(TICK_SECONDS):
            with self.lock:
                now = time.monotonic()
                self.advance(now - last)
                last = now

    @contextmanager
    def running(self) -> Iterator["Simulation"]:
        self.advance(0)
        stop = threading.Event()
        thread = threading.Thread(target=self.run, args=(stop.wait,))
        thread.start()
        try:
            yield self
        finally:
            stop.set()
            thread.join()
