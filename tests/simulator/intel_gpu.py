"""GPUs on i915 and xe. Synthetic: written from the drivers' source, not taken from hardware."""

import math
from dataclasses import dataclass

from .device import MIB, Client, Device, Kernel, region_keys
from .tree import Tree

SHORT_NAMES = {
    "render": "rcs",
    "copy": "bcs",
    "video": "vcs",
    "video_enhance": "vecs",
    "compute": "ccs",
}
REASONS = ("pl1", "pl2", "pl4", "thermal", "prochot", "ratl", "vr_thermalert", "vr_tdc")
MAIN = ("render", "copy", "compute")
MEDIA = ("video", "video_enhance")


@dataclass(frozen=True)
class Chip:
    pci_id: str
    capacities: dict[str, int]
    gts: tuple[tuple[tuple[str, ...], int], ...]  # The engine classes and top MHz of each.
    idle_watts: float
    full_watts: float
    discrete: bool = False


def _capacities(video_enhance: int, compute: int) -> dict[str, int]:
    return {"render": 1, "copy": 1, "video": 2, "video_enhance": video_enhance, "compute": compute}


METEOR_LAKE = Chip("7d55", _capacities(1, 1), ((MAIN, 2250), (MEDIA, 1300)), 0.1, 16)
LUNAR_LAKE = Chip("64a0", _capacities(1, 1), ((MAIN, 1950), (MEDIA, 1200)), 0.1, 14)
ARC_A770 = Chip("56a0", _capacities(2, 4), ((MAIN + MEDIA, 2400),), 35, 190, discrete=True)
ARC_B580 = Chip("e20b", _capacities(2, 1), ((MAIN, 2850), (MEDIA, 1500)), 20, 150, discrete=True)


class IntelGpu(Device):
    def __init__(self, tree: Tree, kernel: Kernel, address: str, chip: Chip, card: int) -> None:
        super().__init__(tree, kernel, address, chip.pci_id)
        self.chip = chip
        self.card = self.add_node("drm", f"card{card}", card)
        self.add_node("drm", f"renderD{127 + card}", 127 + card)
        self.hwmon = f"{self.folder}/hwmon/hwmon{card + 3}"
        self.idle_seconds = [800.0 for _ in chip.gts]
        self.joules = 25000.0
        self.throttled: set[str] = set()

    @property
    def watts(self) -> float:
        return self.chip.idle_watts + (self.chip.full_watts - self.chip.idle_watts) * self.load()

    def runs_without_pause(self, client: Client, engine: str) -> bool:
        """Intel's compute runtime keeps one context running while it has work for it."""
        return engine == "compute" and client.loads[engine] >= 1

    def awake_share(self, gt: int) -> float:
        load = self.load(*self.chip.gts[gt][0])
        return min(load + 0.1, 1) if load > 0 else 0

    def megahertz(self, gt: int) -> int:
        return self.chip.gts[gt][1] if self.awake_share(gt) > 0 else 0

    def throttle_files(self, prefix: str, status: str) -> dict[str, object]:
        files: dict[str, object] = {prefix + r: int(r in self.throttled) for r in REASONS}
        return files | {status: int(bool(self.throttled))}

    def advance_hardware(self, seconds: float) -> None:
        self.joules += self.watts * seconds
        for gt in range(len(self.chip.gts)):
            self.idle_seconds[gt] += (1 - self.awake_share(gt)) * seconds


class I915(IntelGpu):
    driver = "i915"
    autosuspend_seconds = 10

    def __init__(self, tree: Tree, kernel: Kernel, address: str, chip: Chip, card: int) -> None:
        super().__init__(tree, kernel, address, chip, card)
        for engine, count in chip.capacities.items():
            for instance in range(count):
                name = f"{SHORT_NAMES[engine]}{instance}"
                tree.write(f"{self.card}/engine/{name}/name", name)

    def switch_period(self, client: Client, engine: str) -> float:
        return 2 if self.runs_without_pause(client, engine) else 0

    def advance_hardware(self, seconds: float) -> None:
        super().advance_hardware(seconds)
        for gt, (_, top) in enumerate(self.chip.gts):
            files = self.throttle_files("throttle_reason_", "throttle_reason_status") | {
                "rps_act_freq_mhz": self.megahertz(gt),
                "rps_cur_freq_mhz": self.megahertz(gt),
                "rps_max_freq_mhz": top,
                "rps_RP0_freq_mhz": top,
                "rc6_residency_ms": int(self.idle_seconds[gt] * 1000) % 2**32,
            }
            self.tree.write_all(f"{self.card}/gt/gt{gt}", files)
        if self.chip.discrete:
            sensors = {
                "name": "i915",
                "energy1_input": int(self.joules * 1e6),
                "power1_max": int(self.chip.full_watts * 1e6),
                "power1_rated_max": 0,
                "temp1_input": int(45 + 30 * self.load()) * 1000,
                "fan1_input": int(1800 * self.load()),
            }
            self.tree.write_all(self.hwmon, sensors)

    def fdinfo(self, client: Client) -> dict[str, str]:
        keys = self.identity_keys(client)
        if self.kernel >= (6, 8):
            keys |= region_keys("system0", 2 * MIB if self.chip.discrete else client.memory_bytes)
            if self.chip.discrete:
                keys |= region_keys("local0", client.memory_bytes)
            keys |= region_keys("stolen-local0", 0)
        if self.kernel >= (6, 5):
            for engine, count in self.chip.capacities.items():
                name = engine.replace("_", "-")
                nanoseconds = int(client.counted_seconds.get(engine, 0) * count * 1e9)
                keys[f"drm-engine-{name}"] = f"{nanoseconds} ns"
                if count > 1:
                    keys[f"drm-engine-capacity-{name}"] = str(count)
        return keys


class Xe(IntelGpu):
    driver = "xe"
    autosuspend_seconds = 1
    TICKS_PER_SECOND = 19_200_000

    def switch_period(self, client: Client, engine: str) -> float:
        return math.inf if self.kernel < (6, 15) and self.runs_without_pause(client, engine) else 0

    def advance_hardware(self, seconds: float) -> None:
        super().advance_hardware(seconds)
        for gt, (engines, top) in enumerate(self.chip.gts):
            files = self.throttle_files("freq0/throttle/reason_", "freq0/throttle/status") | {
                "freq0/act_freq": self.megahertz(gt),
                "freq0/cur_freq": self.megahertz(gt) or 400,
                "freq0/max_freq": top,
                "freq0/rp0_freq": top,
                "gtidle/name": f"gt{gt}-{'mc' if gt else 'rc'}",
                "gtidle/idle_residency_ms": int(self.idle_seconds[gt] * 1000),
            }
            files |= {f"engines/{SHORT_NAMES[name]}/job_timeout_ms": 5000 for name in engines}
            self.tree.write_all(f"{self.folder}/tile0/gt{gt}", files)
        if self.chip.discrete:
            sensors = {
                "name": "xe",
                "energy1_label": "card",
                "energy1_input": 0,
                "energy2_label": "pkg",
                "energy2_input": int(self.joules * 1e6),
                "power1_label": "card",
                "power1_crit": 380_000_000,
                "temp2_label": "pkg",
                "temp2_input": int(40 + 30 * self.load()) * 1000,
                "temp3_label": "vram",
                "temp3_input": int(42 + 20 * self.load()) * 1000,
                "fan1_input": int(1500 * self.load()),
            }
            self.tree.write_all(self.hwmon, sensors)

    def fdinfo(self, client: Client) -> dict[str, str]:
        keys = self.identity_keys(client) | region_keys("system", 0)
        keys |= region_keys("gtt", 2 * MIB if self.chip.discrete else client.memory_bytes)
        if self.chip.discrete:
            keys |= region_keys("vram0", client.memory_bytes)
        for engine, count in self.chip.capacities.items():
            name = SHORT_NAMES[engine]
            busy = client.counted_seconds.get(engine, 0) * count
            keys[f"drm-cycles-{name}"] = str(int(busy * self.TICKS_PER_SECOND))
            keys[f"drm-total-cycles-{name}"] = str(int(self.active_seconds * self.TICKS_PER_SECOND))
            if count > 1:
                keys[f"drm-engine-capacity-{name}"] = str(count)
        return keys
