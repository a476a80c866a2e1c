"""The matrix's entry for each simulated machine. To add a machine, list its devices here."""

import math
from dataclasses import dataclass

from ..simulator.genio import DENIED_TO_SHELL
from .devices import Access, Ane, AppleGpu, Apu, Cuda, Device, Drm, Mali, Neuron, Rknpu, Rocm, Vp6

NOBODY, ROOT, ANYONE = Access.NOBODY, Access.ROOT, Access.ANYONE
NNAPI = "android.hardware.neuralnetworks-shim-service-mtk"

# Of a machine's own processes, only these and the devices' services stay. On Linux they belong to
# another user.
SYSTEM_PROCESSES = {
    "systemd",
    "gnome-shell",
    "weston",
    "nvidia-persiste",
    "nvidia-cuda-mps",
    "surfaceflinger",
    "launchd",
    "WindowServer",
    "Finder",
    "Terminal",
}

# Shell patterns of the files that only root can read. The platforms' pages give the reasons.
ROOT_ONLY = (
    "/sys/class/powercap/*/energy_uj",
    "/sys/class/intel_pmt/*/telem",
    "/sys/kernel/debug*",
    "/proc/aputag/*",
    "/var/log/*",
)


@dataclass(frozen=True)
class Platform:
    title: str  # For the table in docs/run.md.
    devices: tuple[Device, ...]
    privileges: tuple[bool, ...] = (True, False)  # With and without root.
    workloads: tuple[str, ...] | None = None  # Only these, for a machine that is slow to simulate.
    root_only: tuple[str, ...] = ()
    alert_workloads: tuple[str, ...] | None = None  # The same, for the slower test of the alert.
    longest_interval: float = math.inf  # Work is lost if the machine is read less often.


def _meteor_lake(kernel: str) -> Platform:
    gpu = Drm("gpu0", per_process=ANYONE, desktop=True, has_video=True)
    return Platform(f"Core Ultra 155H, Linux {kernel}", (gpu, Drm("npu0", index=1, engine="npu")))


def _mac(title: str, per_app: bool = True) -> Platform:
    gpu = AppleGpu("gpu0", per_process=ANYONE, desktop=True)
    return Platform(title, (gpu, Ane("ane0", per_app=per_app, lists_users=False, service="aned")))


def _nvidia(title: str, *gpus: Cuda, root: bool, workloads: tuple[str, ...] | None) -> Platform:
    """NVML needs no privilege, so one level is enough. Its samples reach back 9 s."""
    alerts = ("steady", "holds", "holds-beside-starting")
    return Platform(title, gpus, (root,), workloads, alert_workloads=alerts, longest_interval=7.5)


FEW = ("steady", "short", "none", "holds", "falls-back", "holds-beside-starting")
MALI = Mali("gpu0", desktop=True)
PHONE = (
    Mali("gpu0", activity=ROOT, service=NNAPI, desktop=True),
    Apu("apu0", per_process=ROOT, service=NNAPI),
)

PLATFORMS = {
    "155h": _meteor_lake("6.19"),
    "155h-6.8": _meteor_lake("6.8"),
    "155h-6.5": _meteor_lake("6.5"),
    "155h-nvidia": Platform(
        "Core Ultra 155H with NVIDIA and Hailo cards",
        (
            Drm("gpu1", activity=NOBODY, index=2),
            Drm("npu1", activity=NOBODY, index=3, engine="npu"),
        ),
    ),
    "258v": Platform(
        "Core Ultra 258V, Linux 6.12", (Drm("gpu0", per_process=ANYONE, has_video=True),)
    ),
    "arc-node": Platform(
        "Arc A770 and B580",
        (
            Drm("gpu0", per_process=ANYONE, has_video=True),
            Drm("gpu1", per_process=ANYONE, has_video=True, index=1),
        ),
    ),
    # An idle ROCm process keeps the card awake, and can even make its load read full.
    "radeon": Platform("Radeon with ROCm", (Rocm("gpu0", activity=NOBODY, desktop=True),)),
    # Under MIG a container may see only some instances, and under WSL2 the load can stick at 0.
    "h100-node": _nvidia(
        "H100, whole and with MIG",
        Cuda("gpu0", per_process=ANYONE),
        Cuda("gpu1", activity=NOBODY, index=1),
        root=True,
        workloads=(*FEW, "works-beside-steady"),
    ),
    "rtx-laptop": _nvidia(
        "RTX 4060 in a laptop",
        Cuda("gpu0", per_process=ANYONE, has_video=True),
        root=False,
        workloads=None,
    ),
    "l40s-mps": _nvidia("L40S with MPS", Cuda("gpu0"), root=True, workloads=FEW),
    "wsl2": _nvidia("RTX 4090 under WSL2", Cuda("gpu0", activity=NOBODY), root=True, workloads=FEW),
    "radeon-headless": Platform("Radeon that sleeps", (Rocm("gpu0", activity=NOBODY),)),
    "strix-halo": Platform(
        "Ryzen AI Max+ 395",
        (Rocm("gpu0", activity=NOBODY, desktop=True, index=1), Drm("npu0", engine="npu")),
    ),
    "rk3588": Platform("RK3588, vendor kernel", (Rknpu("npu0"),)),
    "rk3588-mainline": Platform("RK3588, mainline kernel", (Rknpu("npu0"),)),
    "inf2": Platform("Inferentia2", (Neuron("neuron0", per_process=ANYONE),)),
    "inf2-nomonitor": Platform(
        "Inferentia2 without neuron-monitor", (Neuron("neuron0", activity=NOBODY),)
    ),
    "trn2": Platform(
        "Trainium2",
        (Neuron("neuron0", per_process=ANYONE), Neuron("neuron9", per_process=ANYONE, index=9)),
        workloads=("steady", "holds"),
    ),
    "genio-350": Platform("Genio 350", (MALI, Vp6("apu0", lists_users=False))),
    "genio-700": Platform("Genio 700", (MALI, Apu("apu0", per_process=ROOT))),
    "genio-700-nolog": Platform("Genio 700 without the APU's log", (MALI, Apu("apu0"))),
    "genio-720": Platform("Genio 720", (MALI, Apu("apu0", per_process=ROOT))),
    "genio-720-nolog": Platform("Genio 720 without the APU's log", (MALI, Apu("apu0"))),
    "android": Platform(
        "Android phone", PHONE, root_only=tuple(f"{folder}*" for folder in DENIED_TO_SHELL)
    ),
    "android-unrooted": Platform("Android phone that cannot be rooted", PHONE, privileges=(False,)),
    "mac": _mac("M3 Pro, macOS 26"),
    "mac-13": _mac("M1, macOS 13", per_app=False),
    "mac-27": _mac("M4, macOS 27"),
    "mac-m5": _mac("M5, macOS 26", per_app=False),
    "mac-m6": _mac("M6, macOS 27"),
}
