"""Accelerators that no probe reads are listed, and work on them is never called work on the CPU."""

import pytest

from ..simulator.device import CURRENT_KERNEL, GIB
from ..simulator.host import Host
from ..simulator.machine import Machine
from ..simulator.nvidia_gpu import NvidiaDevice as Nvidia
from ..simulator.other import Coral, Hailo
from ..simulator.rockchip import add_rocket_node
from ..simulator.tree import Tree
from .staged import end_all, program, staged_run


@pytest.fixture
def laptop(simulate):
    machine = simulate("155h-nvidia")
    end_all(machine, "python3", "whisper", "llama-server", "frigate")
    return machine


@pytest.fixture
def board(root, cleanup):
    """A machine without devices."""
    machine = Machine(Host(Tree(root), (6, 18), "board", [2_400_000] * 8, 8 * GIB))
    return cleanup.enter_context(machine.running())


def holders(snapshot):
    return {p["process"]: [use["device"] for use in p["devices"]] for p in snapshot["processes"]}


def test_cards_are_listed_once_after_the_others_and_without_figures(accelstat, simulate, root):
    simulate("155h-nvidia")
    snapshot = accelstat.snapshot("--rootfs", root)
    assert [(d["device"], d["vendor"]) for d in snapshot["devices"]] == [
        ("gpu0", "intel"),
        ("gpu1", "nvidia"),
        ("npu0", "intel"),
        ("npu1", "hailo"),
        ("npu2", "google"),
    ]
    unread = [d for d in snapshot["devices"] if d["vendor"] != "intel"]
    assert [d.get("utilization_ratio") for d in unread] == [None] * 3
    assert holders(snapshot)["llama-server"] == ["gpu1"]
    assert holders(snapshot)["frigate"] == ["npu1"]
    assert "hailortcli monitor shows" in " ".join(accelstat.output("--rootfs", root).split())


def test_nvidia_card_is_listed_once_if_its_probe_is_left_out(accelstat, simulate, root):
    simulate("155h-nvidia")
    snapshot = accelstat.snapshot("--rootfs", root, "--probes=-nvidia")
    assert [d["device"] for d in snapshot["devices"]] == ["gpu0", "gpu1", "npu0", "npu1", "npu2"]
    assert holders(snapshot)["llama-server"] == ["gpu1"]


@pytest.mark.parametrize("card, name", [(Nvidia, "gpu1"), (Hailo, "npu1"), (Coral, "npu2")])
def test_work_on_an_unread_card_cannot_be_told(accelstat, laptop, card, name):
    device = next(device for device in laptop.devices if isinstance(device, card))
    appear = program(laptop, lambda process: process.open(device, compute=0.9))
    run = staged_run(accelstat, laptop, appear, f"--expect={name[:3]}")
    assert run.verdict.startswith(f"cannot tell whether sh used {name};")
    assert run.status == 4


def test_control_node_alone_is_no_use_of_a_card(accelstat, laptop):
    appear = program(laptop, lambda process: process.hold("/dev/nvidiactl"))
    run = staged_run(accelstat, laptop, appear, "--expect=gpu")
    assert run.verdict == "used no accelerator: all on the CPU; sh never opened an accelerator"
    assert run.status == 3


def test_mainline_rockchip_npu_is_listed(accelstat, board, root):
    node = add_rocket_node(board.tree)
    with board.starting("detector") as process:
        process.hold(node)
    snapshot = accelstat.snapshot("--rootfs", root)
    assert [(d["device"], d["model"]) for d in snapshot["devices"]] == [("npu0", "Rockchip NPU")]
    assert holders(snapshot) == {"detector": ["npu0"]}


def test_node_without_sysfs_is_still_a_device(accelstat, board):
    appear = program(board, lambda process: process.hold("/dev/nvidia0"))
    run = staged_run(accelstat, board, appear, "--expect=gpu")
    assert (run.verdict, run.status) == ("cannot tell whether sh used gpu0", 4)


def test_capture_ties_nodes_to_cards_and_holds_no_uuid(accelstat, board, root, tmp_path):
    with board.lock:
        first = Nvidia(board.tree, CURRENT_KERNEL, "0000:01:00.0", minor=1)
        second = Nvidia(board.tree, CURRENT_KERNEL, "0000:02:00.0", minor=0)
        board.devices += [first, second]
        with board.starting("trainer") as process:
            process.open(second, compute=1)
        board.advance(0)
    capture = tmp_path / "capture"
    accelstat.output("doctor", "--rootfs", root, "--probes=-nvidia", f"--capture={capture}")
    assert "Device Minor" in capture.read_text() and Nvidia.UUID not in capture.read_text()
    assert holders(accelstat.snapshot(f"--from_capture={capture}")) == {"trainer": ["gpu1"]}
