"""GPUs that take seconds to start or to fall asleep."""

import pytest

from ..e2e.nvidia_node import Node, causes, loads
from ..e2e.programs import eventually
from ..simulator.device import GIB
from ..simulator.nvidia import with_gpus
from ..simulator.nvidia_gpu import GET, RTX_4060_LAPTOP

pytestmark = pytest.mark.linux


@pytest.mark.parametrize(
    "subject, call", [("nvml", "nvmlInit_v2"), ("0", f"{GET}HandleByPciBusId_v2")]
)
def test_show_waits_for_a_gpu_that_starts_slowly(accelstat, root, cleanup, subject, call):
    node = Node(accelstat, root, cleanup)

    def start_slowly():
        while not node.nvml.count("inits"):
            yield 0
        yield 2
        node.inject({}, subject)

    node.inject({f"{call}.hangs": []}, subject)
    node.machine.tell(start_slowly())
    assert loads(node.snapshot("1s")) == [0.5, 0.5]


def test_idle_laptop_gpu_falls_asleep_and_stays_asleep_until_a_job_starts(accelstat, root, cleanup):
    machine, (gpu,) = with_gpus(root, "laptop", RTX_4060_LAPTOP)
    gpu.autosuspend_seconds = 2  # Still longer than the time between two queries.
    gpu.may_suspend = False  # Until accelstat has begun to query it.
    cleanup.enter_context(machine.running())
    variables = machine.variables | {"ACCELSTAT_ROOTFS": str(root)}
    server = accelstat.serve(variables=variables)
    eventually(lambda: gpu.nvml.count("calls"))
    gpu.may_suspend = True
    snapshot = server.snapshot_when(lambda s: "is asleep" in causes(s).get("figures", ""))
    assert (loads(snapshot), gpu.nvml.count("open")) == ([0], 0)

    traces = gpu.nvml.count("inits"), gpu.nvml.count("calls")
    assert loads(accelstat.snapshot(variables=variables)) == [0]
    assert (gpu.nvml.count("inits"), gpu.nvml.count("calls"), gpu.suspended) == (*traces, True)

    with machine.starting("train") as process:
        gpu.run(process, GIB, compute=0.5)
    server.snapshot_when(lambda snapshot: loads(snapshot) == [0.5])
