"""Who holds a Neuron device, and what `run` concludes from each of its sources."""

import dataclasses

import pytest

from ..simulator.device import GIB
from ..simulator.host import Host
from ..simulator.machine import Machine
from ..simulator.neuron import INF2, NeuronNode
from ..simulator.tree import Tree
from .programs import eventually
from .staged import program, staged_run

OLD, LIVE, MOVED = "2.26.5.0", "2.30.2.0", "2.31.0.0"


@pytest.fixture
def start_node(root, cleanup):
    """Starts an idle node with two devices. Cores 2 and 3 are on the second one."""

    def start(driver, with_monitor):
        machine = Machine(Host(Tree(root), (6, 1), "inf2", [2_650_000] * 4, 16 * GIB))
        instance = dataclasses.replace(INF2, devices=2, driver=driver)
        node = NeuronNode(machine, instance, with_monitor)
        cleanup.enter_context(machine.running())
        return node

    return start


def test_control_descriptor_attaches_a_process_to_no_device(accelstat, start_node, root):
    node = start_node(OLD, with_monitor=False)
    node.start("serve.py", {2: 0.5}, models=1, runs_per_second=10)
    descriptors = root / f"proc/{node.applications[0].process.pid}/fd"
    assert {"/dev/neuron0", "/dev/neuron1"} <= {str(fd.readlink()) for fd in descriptors.iterdir()}
    (process,) = accelstat.snapshot("--rootfs", root)["processes"]
    assert [use["device"] for use in process["devices"]] == ["neuron1"]


def test_table_says_what_the_monitor_would_add(accelstat, simulate, root):
    simulate("inf2-nomonitor")
    table = " ".join(accelstat.output("--rootfs", root).split())
    assert "driver 2.26.5.0 counts work only when a process exits. Install aws-neuronx" in table
    assert "memory per process: only neuron-monitor reports this, and it was not found" in table


@pytest.mark.parametrize("with_monitor", [True, False])
def test_executions_come_from_one_source(accelstat, start_node, root, with_monitor):
    node = start_node(MOVED, with_monitor)
    node.start("serve.py", {2: 0.5}, models=1, runs_per_second=100)
    server = accelstat.serve("--rootfs", root, variables=node.machine.variables)
    names = ["accel_device_executions_total", "accel_executions_total"]
    eventually(lambda: server.metrics().total(names[with_monitor], result="completed") > 50)
    assert not server.metrics().find(names[not with_monitor])


@pytest.mark.parametrize(
    "driver, with_monitor, load, answer",
    [
        (OLD, True, 0.6, "yes"),
        (OLD, True, 0, "no"),
        (LIVE, False, 0.6, "yes"),
        (LIVE, False, 0, "no"),
        (OLD, False, 0.6, "cannot_tell"),
    ],
)
def test_steady_work_and_none(accelstat, start_node, driver, with_monitor, load, answer):
    node = start_node(driver, with_monitor)
    run = staged_run(
        accelstat, node.machine, program(node.machine, lambda p: node.open(p, {2: load})), seconds=3
    )
    assert run.devices["neuron1"]["used"] == answer
    assert run.devices["neuron0"]["used"] == "no"


@pytest.mark.parametrize("driver", [OLD, LIVE])
def test_work_just_before_the_exit_is_not_denied(accelstat, start_node, driver):
    """The monitor never reports this work, because its next line omits the application."""
    node = start_node(driver, with_monitor=True)

    def appear(pid, parent):
        end = program(node.machine, lambda process: node.open(process, {2: 0}))(pid, parent)

        def work_and_end():
            (application,) = node.applications
            application.loads[2] = 0.9
            application.advance(0.3)
            end()

        return work_and_end

    run = staged_run(accelstat, node.machine, appear, seconds=3)
    assert run.devices["neuron1"]["used"] == "cannot_tell"
    assert run.devices["neuron0"]["used"] == "no"


@pytest.mark.parametrize("default_tag, answer", [(True, "yes"), (False, "cannot_tell")])
def test_command_in_a_container(accelstat, start_node, default_tag, answer):
    """The monitor's pid is the host's, so only the default tag identifies the command."""
    node = start_node(OLD, with_monitor=True)
    for process in ("1", "self"):
        node.machine.tree.link(f"/proc/{process}/ns/pid", "pid:[4026532999]")

    def work(process):
        node.open(process, {2: 0.6}, tag=str(process.pid) if default_tag else "bert")

    run = staged_run(accelstat, node.machine, program(node.machine, work), seconds=3)
    assert run.devices["neuron1"]["used"] == answer
