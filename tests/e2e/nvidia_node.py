"""A simulated NVIDIA node into which tests inject faults."""

from ..simulator.device import GIB
from ..simulator.nvidia import with_gpus
from ..simulator.nvidia_gpu import H100


class Node:
    """Two GPUs that are half busy. Faults go to the first."""

    def __init__(self, accelstat, root, cleanup):
        self.accelstat = accelstat
        self.machine, gpus = with_gpus(root, "server", H100, H100)
        self.gpu, self.nvml = gpus[0], gpus[0].nvml
        for gpu in gpus:
            with self.machine.starting(f"train{gpu.index}", cpus=1) as process:
                gpu.run(process, 2 * GIB, compute=0.5)
        self.machine.advance(2)
        self.variables = self.machine.variables | {"ACCELSTAT_ROOTFS": str(root)}
        cleanup.enter_context(self.machine.running())

    def inject(self, lines, subject="0"):
        with self.machine.lock:
            self.nvml.overrides[subject] = lines
            self.nvml.write()

    def snapshot(self, interval="100ms"):
        return self.accelstat.snapshot(f"--interval={interval}", variables=self.variables)

    def serve(self):
        return self.accelstat.serve("--interval=200ms", variables=self.variables)


def causes(snapshot, device="gpu0"):
    """Returns the cause and the cure that `doctor` prints, for each source that does not work."""
    return {
        source["source"]: f"{source['detail']} {source.get('cure', '')}"
        for probe in snapshot["probes"]
        for source in probe["sources"]
        if source.get("device") == device and source["state"] != "working"
    }


def loads(snapshot):
    return [device.get("utilization_ratio") for device in snapshot["devices"]]
