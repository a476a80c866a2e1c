"""The part of PyTorch that scripts/torch-workload calls. A product on the GPU is a short sleep.

Each process keeps a file in FAKE_TORCH_FOLDER with its parent, its bytes and its busy seconds.
"""

import atexit
import os
import struct
import time
from types import SimpleNamespace

__version__ = "fake"

_path = f"{os.environ['FAKE_TORCH_FOLDER']}/{os.getpid()}"
_file = os.open(_path, os.O_WRONLY | os.O_CREAT)
_used = SimpleNamespace(bytes=0, seconds=0.0)
atexit.register(os.unlink, _path)


def _publish():
    os.pwrite(_file, struct.pack("qqd", os.getppid(), _used.bytes, _used.seconds), 0)


def empty(rows, columns, device="cpu"):
    _used.bytes += 0 if device == "cpu" else 4 * rows * columns
    _publish()
    return device


ones = empty


def mm(device, _, out=None):
    start = time.monotonic()
    time.sleep(0.004)
    _used.seconds += 0 if device == "cpu" else time.monotonic() - start
    _publish()


class Event:
    def __init__(self, enable_timing):
        assert enable_timing

    def record(self):
        self.seconds = _used.seconds

    def elapsed_time(self, other):
        return 1000 * (other.seconds - self.seconds)


cuda = SimpleNamespace(
    is_available=lambda: "FAKE_TORCH_NO_GPU" not in os.environ,
    Event=Event,
    synchronize=lambda: None,
)
backends = SimpleNamespace(mps=SimpleNamespace(is_available=lambda: False))
