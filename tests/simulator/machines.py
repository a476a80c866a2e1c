"""The machines on offer. Their loads are the true values that tests compare with."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from .amd_gpu import radeon, strix_halo
from .device import CURRENT_KERNEL, GIB, MIB, Device, Kernel
from .genio import android_phone, genio
from .host import Host
from .intel_gpu import ARC_A770, ARC_B580, I915, LUNAR_LAKE, METEOR_LAKE, Xe
from .intel_npu import Npu
from .mac import AneSignal, Mac, MacProcess
from .machine import Machine
from .neuron import INF2, TRN2, NeuronNode
from .nvidia import h100_node, l40s_mps, rtx_laptop, wsl2
from .other import add_unread_cards
from .rockchip import rk3588
from .story import Simulation, Story
from .tree import Tree


def _install_runtimes(tree: Tree) -> None:
    for name in ("loader", "intel_gpu", "intel_npu"):
        tree.write(f"/usr/lib/x86_64-linux-gnu/libze_{name}.so.1", b"")
    tree.write("/etc/OpenCL/vendors/intel.icd", "/usr/lib/intel-opencl/libigdrcl.so")


def _transcode_now_and_then(machine: Machine, gpu: Device) -> Story:
    while True:
        with machine.starting("ffmpeg", "-i", "clip.mp4", cpus=0.3) as process:
            process.open(gpu, 180 * MIB, video=0.25)
        yield 8
        if machine.keeps_processes:
            return
        machine.end(process)
        yield 4


def laptop(root: Path, kernel: Kernel = CURRENT_KERNEL) -> Machine:
    """A Core Ultra 7 155H with a desktop, a model on the GPU, one on the NPU, and a transcode."""
    tree = Tree(root)
    tops = [4_800_000] * 12 + [3_800_000] * 8 + [2_500_000] * 2
    machine = Machine(Host(tree, kernel, "Core Ultra 7 155H laptop", tops, 31 * GIB))
    gpu, npu = I915(tree, kernel, "0000:00:02.0", METEOR_LAKE, card=1), Npu(tree, kernel)
    machine.devices = [gpu, npu]
    _install_runtimes(tree)
    tree.write(f"{gpu.card}/card1-eDP-1/status", "connected")
    tree.link_to("/sys/class/drm/card1-eDP-1", f"{gpu.card}/card1-eDP-1")

    with machine.starting("gnome-shell", cpus=0.05) as process:
        # systemd keeps a copy of the compositor's descriptor.
        machine.processes[0].share(process.open(gpu, 310 * MIB, render=0.08))
    with machine.starting("python3", "/home/user/chat.py", "--token=secret", cpus=0.9) as process:
        process.share(process.open(gpu, 4300 * MIB, compute=0.72, copy=0.02))
    with machine.starting("whisper", cpus=0.15) as process:
        process.open(npu, 812 * MIB, npu=0.35)
    with machine.starting("ollama", "serve", cpus=2):
        pass
    machine.tell(_transcode_now_and_then(machine, gpu))
    return machine


def lunar_lake(root: Path) -> Machine:
    """A headless Core Ultra 7 258V on Linux 6.12, whose xe driver hides a steady model's time."""
    tree, kernel = Tree(root), (6, 12)
    machine = Machine(Host(tree, kernel, "Core Ultra 7 258V mini PC", [4_800_000] * 8, 31 * GIB))
    gpu = Xe(tree, kernel, "0000:00:02.0", LUNAR_LAKE, card=1)
    machine.devices = [gpu]
    _install_runtimes(tree)
    with machine.starting("python3", "chat.py", cpus=1) as process:
        process.open(gpu, 4300 * MIB, compute=1)
    return machine


def arc_node(root: Path) -> Machine:
    """A Kubernetes node whose Arc A770 (i915) and Arc B580 (xe) are shared by pods."""
    tree = Tree(root)
    machine = Machine(
        Host(tree, CURRENT_KERNEL, "node with two Arc cards", [3_000_000] * 16, 62 * GIB)
    )
    a770 = I915(tree, CURRENT_KERNEL, "0000:03:00.0", ARC_A770, card=1)
    b580 = Xe(tree, CURRENT_KERNEL, "0000:0b:00.0", ARC_B580, card=2)
    machine.devices = [a770, b580]

    cgroup = machine.add_container("ml", "llm-0", "server")
    with machine.starting("python3", "-m", "vllm", cpus=1.1, uid=0, cgroup=cgroup) as process:
        process.open(a770, 11 * GIB, compute=0.6)
        process.open(b580, 7 * GIB, compute=0.5)
    cgroup = machine.add_container("ml", "embed-5d9c7-x2k8p", "ovms")
    with machine.starting("ovms", cpus=0.4, uid=0, cgroup=cgroup) as process:
        process.open(b580, 1500 * MIB, compute=0.3)
    cgroup = machine.add_container("home", "frigate-0", "frigate")
    with machine.starting("ffmpeg", cpus=0.2, uid=0, cgroup=cgroup) as process:
        process.open(a770, 260 * MIB, video=0.2)
    return machine


def inf2(root: Path, with_monitor: bool = True) -> Machine:
    """An inf2.xlarge with a tagged pod on one core and a plain process on the other."""
    machine = Machine(Host(Tree(root), (6, 1), "inf2.xlarge", [2_650_000] * 4, 16 * GIB))
    node = NeuronNode(machine, INF2, with_monitor)
    cgroup = machine.add_container("ml", "bert-0", "server")
    node.start("serve.py", {0: 0.75}, models=2, runs_per_second=800, tag="bert", cgroup=cgroup)
    node.start("embed.py", {1: 0.4}, models=1, runs_per_second=120)
    return machine


def trn2(root: Path, models: int = 20) -> Machine:
    """A trn2.48xlarge with 32 pods, each with two cores and 20 models."""
    machine = Machine(Host(Tree(root), (6, 1), "trn2.48xlarge", [2_400_000] * 192, 2048 * GIB))
    node = NeuronNode(machine, TRN2)
    for rank in range(32):
        cgroup = machine.add_container("training", f"worker-{rank}", "trainer")
        loads = {2 * rank: 0.9 - rank / 100, 2 * rank + 1: 0.8}
        node.start("train.py", loads, models=models, runs_per_second=12, cgroup=cgroup)
    return machine


def mac(
    root: Path,
    chip: str = "M3 Pro",
    macos: int = 26,
    stalled: bool = False,
    ane_signal: AneSignal = "cluster",
) -> Mac:
    """Core ML on the ANE from a terminal, TensorFlow-Metal on the GPU, and a desktop."""
    machine = Mac(Tree(root), chip, macos, stalled, ane_signal)
    machine.processes += [
        MacProcess(418, "WindowServer", coalition=2, cpus=0.15, gpu=0.06, uid=88),
        MacProcess(950, "Finder", coalition=6, gpu=0),
        MacProcess(1200, "Terminal", coalition=4, gpu=0),
        MacProcess(5120, "Python", 4, 0.25, None, 0.4, 640 * MIB, ("transcribe.py",)),
        MacProcess(6044, "Python", coalition=5, cpus=0.9, gpu=0.6, arguments=("train_tf.py",)),
    ]
    return machine


def mac_m5(root: Path) -> Mac:
    """Only power shows the ANE's work: no time is counted, and the bandwidth floor stays at F1."""
    machine = mac(root, "M5", 26, ane_signal="floor")
    machine.counts_ane = False
    return machine


def mac_m6(root: Path) -> Mac:
    """The ANE has no energy counter, and its firmware runs on for seconds after the last job."""
    machine = mac(root, "M6", 27, stalled=True, ane_signal="firmware")
    machine.lists_ane_energy = False
    return machine


MACHINES: dict[str, Callable[[Path], Simulation]] = {
    "155h": laptop,
    "155h-6.8": partial(laptop, kernel=(6, 8)),
    "155h-6.5": partial(laptop, kernel=(6, 5)),
    "155h-nvidia": lambda root: add_unread_cards(laptop(root), CURRENT_KERNEL),
    "258v": lunar_lake,
    "arc-node": arc_node,
    "radeon": radeon,
    "radeon-headless": partial(radeon, with_desktop=False),
    "strix-halo": strix_halo,
    "rk3588": rk3588,
    "rk3588-mainline": partial(rk3588, mainline=True),
    "h100-node": h100_node,
    "rtx-laptop": rtx_laptop,
    "l40s-mps": l40s_mps,
    "wsl2": wsl2,
    "inf2": inf2,
    "inf2-nomonitor": partial(inf2, with_monitor=False),
    "trn2": trn2,
    "genio-350": partial(genio, number=350),
    "genio-700": partial(genio, number=700),
    "genio-700-nolog": partial(genio, number=700, with_log=False),
    "genio-720": partial(genio, number=720),
    "genio-720-nolog": partial(genio, number=720, with_log=False),
    "android": android_phone,
    "android-unrooted": partial(android_phone, rooted=False),
    "mac": mac,
    "mac-13": partial(mac, chip="M1", macos=13),
    "mac-27": partial(mac, chip="M4", macos=27, stalled=True),
    "mac-m5": mac_m5,
    "mac-m6": mac_m6,
}
