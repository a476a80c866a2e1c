"""Machines with NVIDIA GPUs."""

from pathlib import Path

from .device import GIB, MIB
from .host import Host
from .machine import Machine
from .nvidia_gpu import H100, L40S, RTX_4060_LAPTOP, RTX_4090, Model, NvidiaGpu
from .nvml import Nvml
from .tree import Tree


def with_gpus(root: Path, title: str, *models: Model) -> tuple[Machine, list[NvidiaGpu]]:
    """Returns a machine on which nothing runs. NVML's indices are not the nodes' numbers."""
    machine = Machine(Host(Tree(root), (6, 12), title, [3_000_000] * 8, 62 * GIB))
    nvml = Nvml(machine.tree)
    machine.variables["ACCELSTAT_NVML"] = str(nvml.path)
    gpus = [
        NvidiaGpu(machine, nvml, f"0000:{0x1A + index:02x}:00.0", len(models) - 1 - index, model)
        for index, model in enumerate(models)
    ]
    return machine, gpus


def _warm_up(machine: Machine) -> Machine:
    machine.advance(2)  # The driver has samples from before accelstat starts.
    return machine


def h100_node(root: Path) -> Machine:
    """A Kubernetes node. Two pods take turns on one H100, and MIG divides the other."""
    machine, (shared, divided) = with_gpus(root, "node with two H100s", H100, H100)
    divided.mig_slices = (4, 3)
    with machine.starting("nvidia-persistenced", uid=0) as process:
        for gpu in (shared, divided):
            process.hold(gpu.node)
    cgroup = machine.add_container("serving", "chat-0", "server")
    with machine.starting("python3", "-m", "vllm", cpus=1.1, uid=0, cgroup=cgroup) as process:
        shared.run(process, 60 * GIB, compute=0.6)
    cgroup = machine.add_container("serving", "rerank-0", "triton")
    with machine.starting("tritonserver", cpus=0.4, uid=0, cgroup=cgroup) as process:
        shared.run(process, 4 * GIB, compute=0.2)
    cgroup = machine.add_container("research", "notebook-0", "jupyter")
    with machine.starting("python3", "tune.py", cpus=1, uid=0, cgroup=cgroup) as process:
        divided.run(process, 20 * GIB, compute=0.4)
    return _warm_up(machine)


def rtx_laptop(root: Path) -> Machine:
    """A laptop whose GPU falls asleep when nothing uses or queries it."""
    machine, (gpu,) = with_gpus(root, "laptop with an RTX 4060", RTX_4060_LAPTOP)
    with machine.starting("llama-server", cpus=1) as process:
        gpu.run(process, 6 * GIB, compute=0.9)
    with machine.starting("obs", cpus=0.3) as process:
        gpu.run(process, 300 * MIB, video=0.25)
    return _warm_up(machine)


def l40s_mps(root: Path) -> Machine:
    """A server on which MPS books all work to its own process."""
    machine, (gpu,) = with_gpus(root, "server with an L40S", L40S)
    with machine.starting("nvidia-cuda-mps-server", uid=0) as gpu.mps_server:
        gpu.run(gpu.mps_server, 30 * MIB)
    with machine.starting("python3", "embed.py", cpus=1) as process:
        gpu.run(process, 9 * GIB, compute=0.5)
    return _warm_up(machine)


def wsl2(root: Path) -> Machine:
    """Linux under Windows, which has only /dev/dxg, and gives no memory per process."""
    machine, (gpu,) = with_gpus(root, "PC with WSL2", RTX_4090)
    gpu.unplug()
    for path in ("/dev/nvidia0", "/dev/nvidiactl", "/dev/nvidia-uvm", "/proc/driver"):
        machine.tree.remove(path)
    gpu.in_wsl, gpu.node = True, "/dev/dxg"
    machine.tree.write(gpu.node, b"")
    with machine.starting("python3", "train.py", cpus=1) as process:
        gpu.run(process, 12 * GIB, compute=0.7)
    return _warm_up(machine)
