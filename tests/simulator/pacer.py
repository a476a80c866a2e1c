"""Makes accelstat wait while the simulator is late. tests/pacer/pacer.cc is the other half."""

import mmap
import shutil
import statistics
import time
from collections import deque
from pathlib import Path

LIBRARY = "pacer.so"
EXPIRY_FILE = ".expiry"
SLACK_SECONDS = 0.01  # By which a tick may be later than usual.


def install_pacer(binary: Path, root: Path) -> dict[str, str]:
    """Returns the variables that pace `binary` by the machine that runs in `root`."""
    built = binary.with_name(LIBRARY)
    if not built.exists():  # The build is static, has a sanitizer, or is not for Linux.
        return {}
    # The machine may already be running, and must not find the file empty.
    new = root / f"{EXPIRY_FILE}.new"
    new.write_bytes(bytes(8))
    new.rename(root / EXPIRY_FILE)
    # Some tests run the binary as a user who cannot enter the build folder.
    copy = shutil.copy(built, root / f".{LIBRARY}")
    return {"LD_PRELOAD": str(copy), "PACER_EXPIRY_FILE": str(root / EXPIRY_FILE)}


class Pacer:
    """Publishes when a machine's files go out of date, unless another tick has rewritten them."""

    def __init__(self, root: Path) -> None:
        self._path = root / EXPIRY_FILE
        self._expiry: memoryview | None = None
        self._ages: deque[float] = deque(maxlen=15)  # Of the files, when a tick replaced them.

    def note_tick(self, previous: float, started: float) -> None:
        """The files now show the time `started`. Until now, they showed the time `previous`."""
        self._ages.append(time.monotonic() - previous)
        self._publish(started + statistics.median_low(self._ages) + SLACK_SECONDS)

    def release(self) -> None:
        """Says that no more ticks will come."""
        self._publish(0)

    def _publish(self, expiry: float) -> None:
        if self._expiry is None and self._path.exists():
            with self._path.open("r+b") as file:
                self._expiry = memoryview(mmap.mmap(file.fileno(), 8)).cast("q")
        if self._expiry is not None:
            self._expiry[0] = round(expiry * 1e9)
