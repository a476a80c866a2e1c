"""Machines of every platform, with something on them for each panel of the dashboards."""

from dataclasses import replace
from pathlib import Path

from .amd_gpu import strix_halo
from .device import GIB
from .genio import android_phone, genio
from .host import Host
from .intel_gpu import IntelGpu
from .kube_state import Pod
from .machine import Machine
from .machines import arc_node, inf2, laptop, lunar_lake, mac
from .neuron import TRN2, NeuronNode
from .nvidia import with_gpus
from .nvidia_gpu import H100
from .story import Simulation
from .tree import Tree

PODS = [
    Pod("arc", "ml", "llm-0", {"gpu.intel.com/i915": 1, "gpu.intel.com/xe": 1}),
    Pod("arc", "ml", "embed-5d9c7-x2k8p", {"gpu.intel.com/xe": 1}),
    Pod("arc", "home", "frigate-0", {"gpu.intel.com/i915": 1}),
    Pod("h100", "ml", "chat-0", {"nvidia.com/gpu": 1}),
    Pod("inf2", "ml", "bert-0", {"aws.amazon.com/neuroncore": 1}),
    Pod("trn2", "training", "worker-0", {"aws.amazon.com/neuron": 1}),
    Pod("trn2", "training", "finished", {"aws.amazon.com/neuron": 1}, "Succeeded"),
]


def _troubled_arc_node(root: Path) -> Machine:
    """Its A770 is hot, and Frigate's detector is on the CPU while its video is on the GPU."""
    machine = arc_node(root)
    a770 = machine.devices[0]
    assert isinstance(a770, IntelGpu)
    a770.throttled = {"thermal"}
    (ffmpeg,) = (process for process in machine.processes if process.name == "ffmpeg")
    with machine.starting("detector", cpus=2.5, uid=0, cgroup=ffmpeg.cgroup) as process:
        process.open(a770)
    return machine


def _busy_laptop(root: Path, kernel: tuple[int, int]) -> Machine:
    """Its model on the NPU uses enough CPU to be taken for a fallback."""
    machine = laptop(root, kernel)
    (whisper,) = (process for process in machine.processes if process.name == "whisper")
    whisper.cpus = 1.5
    return machine


def _small_trn2(root: Path) -> Machine:
    """Two devices of a trn2, and a pod that uses two of the four cores that it has reserved."""
    machine = Machine(Host(Tree(root), (6, 1), "trn2", [2_400_000] * 8, 64 * GIB))
    node = NeuronNode(machine, replace(TRN2, devices=2))
    cgroup = machine.add_container("training", "worker-0", "trainer")
    node.start("train.py", {0: 0.9, 1: 0.7}, models=2, runs_per_second=12, cgroup=cgroup)
    return machine


def _h100_at_its_power_cap(root: Path) -> Machine:
    """The power cap is no reason for an alert."""
    machine, (gpu,) = with_gpus(root, "node with an H100", H100)
    gpu.more_clock_reasons = 0x4
    cgroup = machine.add_container("ml", "chat-0", "server")
    with machine.starting("python3", "-m", "vllm", cpus=1.1, uid=0, cgroup=cgroup) as process:
        gpu.run(process, 60 * GIB, compute=0.6)
    return machine


def fleet(root: Path) -> dict[str, Simulation]:
    """By the name of the node."""
    apple = mac(root / "mac")
    apple.ane_bytes_per_second = 2e9
    (on_ane,) = (process for process in apple.processes if process.ane)
    on_ane.name, on_ane.cpus = "transcribe", 1.2
    return {
        "laptop": _busy_laptop(root / "laptop", (6, 19)),
        "old-laptop": _busy_laptop(root / "old-laptop", (6, 8)),
        "mini-pc": lunar_lake(root / "mini-pc"),
        "arc": _troubled_arc_node(root / "arc"),
        "h100": _h100_at_its_power_cap(root / "h100"),
        "strix": strix_halo(root / "strix"),
        "inf2": inf2(root / "inf2"),
        "trn2": _small_trn2(root / "trn2"),
        "genio": genio(root / "genio", 700),
        "genio-350": genio(root / "genio-350", 350),
        "phone": android_phone(root / "phone"),
        "mac": apple,
    }
