"""The sources and behaviour that the matrix adds to a simulated machine."""

import json
import math
from typing import Any

from ..simulator.apu import Model
from ..simulator.intel_gpu import SHORT_NAMES
from ..simulator.neuron_monitor import rates
from ..simulator.tree import Tree


class Extra:
    def before(self, seconds: float) -> None:
        """Is called before the machine advances. The loads stay the same for that long."""

    def after(self, seconds: float) -> None:
        """Is called after the machine has advanced."""


class I915Pmu(Extra):
    """The busy time of each engine, which includes running work. See i915_drm.h for the configs."""

    def __init__(self, gpu: Any, pmu_type: int) -> None:
        self.gpu = gpu
        name = f"i915_{gpu.address.replace(':', '_')}" if gpu.chip.discrete else "i915"
        files: dict[str, object] = {"type": pmu_type, "cpumask": 0}
        self.counters = {}
        for number, (engine, short) in enumerate(SHORT_NAMES.items()):
            for instance in range(gpu.chip.capacities[engine]):
                config = number << 12 | instance << 4
                files[f"events/{short}{instance}-busy"] = f"config={config:#x}"
                self.counters[f"/perf/{pmu_type}/{config}"] = engine
        gpu.tree.write_all(f"/sys/bus/event_source/devices/{name}", files)

    def after(self, seconds: float) -> None:
        for path, engine in self.counters.items():
            self.gpu.tree.write(path, int(self.gpu.busy_seconds.get(engine, 0) * 1e9))


class NeuronMonitor(Extra):
    """Stands in for neuron-monitor, whose line gives the mean over a period that has ended."""

    def __init__(self, tree: Tree) -> None:
        self.path = tree.path("/neuron-report")
        self.text = ""
        self.report: dict[str, Any] = {"neuron_runtime_data": []}
        self.seconds = 0.0
        self.sums: dict[tuple[int, str, str], float] = {}

    def after(self, seconds: float) -> None:
        if self.path.exists() and (text := self.path.read_text()) != self.text:
            self.text, self.report = text, json.loads(text)
        self.seconds += seconds
        for key, figures, field in rates(self.report):
            self.sums[key] = self.sums.get(key, 0) + figures[field] * seconds

    def take_line(self) -> str:
        report = json.loads(self.text)
        for key, figures, field in rates(report):
            total = self.sums[key]
            figures[field] = round(total) if field == "completed" else total / self.seconds
        groups = list(report["system_data"].values())
        for app in report["neuron_runtime_data"]:
            groups += app["report"].values()
        for group in groups:
            group |= {"period": self.seconds, "error": ""}
        self.seconds, self.sums = 0, {}
        return json.dumps(report)


class ApuPace(Extra):
    """Turns each process's load on the APU into inferences that add up to exactly that load."""

    def __init__(self, board: Any) -> None:
        self.board = board
        board.apu_loads = {}

    def before(self, seconds: float) -> None:
        apu = self.board.apu
        # Inferences are 50 ms apart, but a long step gets only 20, to keep the log short.
        count = min(math.ceil(seconds / 0.05), 20)
        apu.models, offset = [], 1e-6
        for process, load in self.board.apu_loads.values():
            if load > 0 and seconds > 1e-4 and process in self.board.processes:
                period = seconds / count
                length = load * period - 3e-6
                model = Model(process, length, period, apu.now + offset)
                model.count = int(apu.now * 1e4) % 2**31  # It names the inference in the log.
                apu.models.append(model)
                offset += length + 1e-6


class Vp6Interrupts(Extra):
    PER_BUSY_SECOND = 60

    def __init__(self, board: Any) -> None:
        self.board = board
        self.count = 5000.0
        board.apu_loads = {}

    def before(self, seconds: float) -> None:
        for process, load in self.board.apu_loads.values():
            if process in self.board.processes:
                self.count += self.PER_BUSY_SECOND * load * seconds
        # The board's count is its uptime times this rate.
        self.board.interrupts_per_second = (self.count + 0.5) / (self.board.uptime + seconds)
