"""The clock that moves a simulated machine, and the things that happen on it."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from .pacer import Pacer
from .tree import Tree

TICK_SECONDS = 0.02
PAUSE_SECONDS = 0.1  # A longer step means that the real machine has paused.

# Something that happens over time. It yields the seconds to wait before its next step.
Story = Iterator[float]


class Simulation(ABC):
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.uptime = 90_000.0
        self.variables: dict[str, str] = {}  # That accelstat needs, beside its root.
        self.lock = threading.RLock()  # Hold it to change or read a machine that is running.
        self.keeps_processes = False  # Set it to stop the machine's own processes from ending.
        self.seconds_since_pause = 0.0
        self._stories: list[tuple[float, Story]] = []
        self._pacer = Pacer(tree.root)
        self._last_tick: float | None = None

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

    def tick(self) -> None:
        """Catches up with the real clock. The first tick only writes the files."""
        with self.lock:
            if self._last_tick is None:
                self.advance(0)
                self._last_tick = time.monotonic()
            else:
                previous, self._last_tick = self._last_tick, time.monotonic()
                step = self._last_tick - previous
                self.advance(step)
                paused = step > PAUSE_SECONDS
                self.seconds_since_pause = 0 if paused else self.seconds_since_pause + step
                self._pacer.note_tick(previous, self._last_tick)

    @contextmanager
    def running(self) -> Iterator["Simulation"]:
        """Follows the real clock until the block ends."""
        stop = threading.Event()

        def run() -> None:
            while not stop.wait(TICK_SECONDS):
                self.tick()

        self.tick()
        self.tick()  # The pacer starts with the second tick.
        thread = threading.Thread(target=run)
        thread.start()
        try:
            yield self
        finally:
            stop.set()
            thread.join()
            self._pacer.release()
