"""A node with AWS Neuron devices. Synthetic: written from the driver's source and AWS's guides."""

import json
import os
import shlex
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .device import GIB, MIB
from .machine import SESSION, Machine
from .story import Story
from .process import USER_SHARE, Process

SYSFS = "/sys/devices/virtual/neuron_device"
MODEL_BYTES = 300 * MIB
TENSOR_BYTES = 64 * MIB
HOST_BYTES = 900 * MIB
FLOPS_WHEN_FULL = 4e13
LATENCY = {"p0": 0.8, "p1": 0.8, "p25": 0.9, "p50": 1.0, "p75": 1.1, "p99": 1.6, "p100": 2.0}
RESULTS = "completed_with_err completed_with_num_err timed_out incorrect_input failed_to_queue"
FAILURES = (
    "execute_completed_with_error execute_completed_with_num_error timeout exec_bad_input "
    "execute_failed_to_queue hw_error"
)


@dataclass(frozen=True)
class Instance:
    name: str
    chip: str
    devices: int
    cores: int  # Logical cores per device.
    pair: int  # Physical cores per logical core.
    memory_bytes: int
    driver: str


INF2 = Instance("inf2.xlarge", "Inferentia2", 1, 2, 1, 32 * GIB, "2.26.5.0")
TRN2 = Instance("trn2.48xlarge", "Trainium2", 16, 4, 2, 96 * GIB, "2.30.2.0")


@dataclass
class Application:
    process: Process
    tag: str
    loads: dict[int, float]  # By node-wide logical core.
    models: int
    runs_per_second: float  # While any core has a load.
    busy_seconds: dict[int, float] = field(default_factory=dict)  # The true totals, by core.
    runs: dict[int, float] = field(default_factory=dict)

    def advance(self, seconds: float) -> None:
        for core, load in self.loads.items():
            if load > 0:
                runs = self.runs_per_second * load / sum(self.loads.values()) * seconds
                self.busy_seconds[core] = self.busy_seconds.get(core, 0) + load * seconds
                self.runs[core] = self.runs.get(core, 0) + runs

    def model_cores(self) -> list[int]:
        return [list(self.loads)[model % len(self.loads)] for model in range(self.models)]

    def core_bytes(self, core: int) -> int:
        held = TENSOR_BYTES if core in self.loads else 0
        return held + self.model_cores().count(core) * MODEL_BYTES


class NeuronNode:
    """Keeps the driver's sysfs, and the current rates, which the stand-in monitor averages."""

    def __init__(self, machine: Machine, instance: Instance, with_monitor: bool = True) -> None:
        self.machine = machine
        self.instance = instance
        self.applications: list[Application] = []
        # By core, the totals of the processes that have exited.
        self.busy_seconds = [500.0] * (instance.devices * instance.cores)
        self.runs = [70_000.0] * len(self.busy_seconds)
        machine.tree.write("/sys/module/neuron/version", instance.driver)
        if with_monitor:
            self._install_monitor()
        self.refresh_seconds = 0.1
        machine.drivers.append(self)
        machine.tell(self._live())

    def _install_monitor(self) -> None:
        tree = self.machine.tree
        stand_in = Path(__file__).with_name("neuron_monitor.py")
        command = shlex.join([sys.executable, str(stand_in), str(tree.path("/neuron-report"))])
        program = "/opt/aws/neuron/bin/neuron-monitor"
        tree.write(program, f'#!/bin/sh\nexec {command} "$@"')
        tree.path(program).chmod(0o755)
        self.machine.variables["ACCELSTAT_NEURON_MONITOR"] = str(tree.path(program))

    def start(
        self,
        script: str,
        loads: dict[int, float],
        models: int,
        runs_per_second: float,
        tag: str = "1",
        cgroup: str = SESSION,
    ) -> None:
        with self.machine.starting("python3", script, cpus=0.6, cgroup=cgroup) as process:
            self.open(process, loads, models, runs_per_second, tag)

    def open(
        self,
        process: Process,
        loads: dict[int, float],
        models: int = 1,
        runs_per_second: float = 100,
        tag: str = "1",
    ) -> Application:
        """Starts the runtime in a process. Its write-only descriptor attaches it to no device."""
        devices = {core // self.instance.cores for core in loads}
        descriptors = {9: (0, os.O_WRONLY)} | {10 + n: (n, os.O_RDWR) for n in devices}
        for number, (device, mode) in descriptors.items():
            fdinfo = f"pos:\t0\nflags:\t0{0o100000 | mode:o}\nmnt_id:\t26\nino:\t{700 + device}"
            process.tree.write(f"{process.folder}/fdinfo/{number}", fdinfo)
            process.tree.link(f"{process.folder}/fd/{number}", f"/dev/neuron{device}")
        self.applications.append(Application(process, tag, loads, models, runs_per_second))
        return self.applications[-1]

    def _live(self) -> Story:
        last, reported = self.machine.host.uptime, None
        while True:
            now = self.machine.host.uptime
            for app in list(self.applications):
                if app.process in self.machine.processes:
                    app.advance(now - last)
                    continue
                self.applications.remove(app)
                for core, seconds in app.busy_seconds.items():
                    self.busy_seconds[core] += seconds
                    self.runs[core] += app.runs[core]
            last = now
            for device in range(self.instance.devices):
                self._write_sysfs(device)
            if reported != (current := [(a.process.pid, dict(a.loads)) for a in self.applications]):
                self.machine.tree.write("/neuron-report", json.dumps(self._report()))
                reported = current
            yield self.refresh_seconds

    def _write_sysfs(self, device: int) -> None:
        instance = self.instance
        cores = range(device * instance.cores, (device + 1) * instance.cores)
        load = sum(app.loads.get(core, 0) for app in self.applications for core in cores)
        power = 1 + 30 * load / instance.cores
        # Driver 2.30 updates its counts while a process runs, and 2.31 moved several folders.
        live, moved = instance.driver >= "2.30", instance.driver >= "2.31"
        power_folder = "stats/hardware/power" if moved else "stats/power"
        files: dict[str, object] = {
            "info/architecture/device_name": instance.chip,
            f"{power_folder}/utilization": f"POWER_STATUS_VALID,1787754540,0.50,40.00,{power:.2f}",
            "stats/hardware/mem_ecc_uncorrected": 0,
            "stats/hardware/sram_ecc_uncorrected": 0,
        }
        if live:
            files["stats/hardware/mem_ecc_corrected"] = 3 if device == 5 else 0
            health = "health_status" if moved else "stats/hardware/health_status"
            files[f"{health}/unhealthy_components"] = ""
        if moved:
            for name in [name for name in files if "_ecc_" in name]:
                files[name.replace("stats/hardware", "health_status/ecc_counters")] = files[name]
        counted = self.applications if live else []
        for physical in range(instance.cores * instance.pair):
            core = cores[physical // instance.pair]
            held = sum(app.core_bytes(core) for app in self.applications) // instance.pair
            stats = f"neuron_core{physical}/stats"
            files[f"{stats}/memory_usage/device_mem/total"] = held
            files[f"{stats}/memory_usage/device_mem/present"] = 4096
            seconds = self.busy_seconds[core] + sum(a.busy_seconds.get(core, 0) for a in counted)
            runs = self.runs[core] + sum(a.runs.get(core, 0) for a in counted)
            counts = f"{stats}/application" if moved else stats
            files[f"{counts}/other_info/nc_time_in_use/total"] = int(seconds * 1e12)
            files[f"{counts}/status/success/total"] = int(runs)
            files |= {f"{counts}/status/{name}/total": 0 for name in FAILURES.split()}
        self.machine.tree.write_all(f"{SYSFS}/neuron{device}", files)

    def _memory(self, app: Application) -> dict[str, Any]:
        per_device = self.instance.cores
        opened = {core // per_device for core in app.loads}
        cores = {
            str(core): {
                "constants": app.model_cores().count(core) * MODEL_BYTES,
                "model_code": 0,
                "model_shared_scratchpad": 0,
                "runtime_memory": 0,
                "tensors": TENSOR_BYTES if core in app.loads else 0,
            }
            for core in range(len(self.busy_seconds))
            if core // per_device in opened
        }
        host = {
            "application_memory": HOST_BYTES - MIB,
            "constants": 0,
            "dma_buffers": MIB,
            "tensors": 0,
        }
        models = [
            {
                "name": f"/var/tmp/neuron-compile-cache/MODULE_{7**20 + number}/model.neff",
                "uuid": f"{number:032x}",
                "model_id": 10001 + number,
                "is_running": False,
                "subgraphs": {
                    "sg_00": {
                        "memory_used_bytes": {"host": 20480, "neuron_device": MODEL_BYTES},
                        "neuroncore_index": core % per_device,
                        "neuron_device_index": core // per_device,
                    }
                },
            }
            for number, core in enumerate(app.model_cores())
        ]
        used = {
            "host": HOST_BYTES,
            "neuron_device": sum(app.core_bytes(core) for core in app.loads),
            "usage_breakdown": {"host": host, "neuroncore_memory_usage": cores},
        }
        return {"neuron_runtime_used_bytes": used, "loaded_models": models}

    def _application(self, app: Application) -> dict[str, Any]:
        cores = {
            str(core): {
                "neuroncore_utilization": 100 * app.loads.get(core, 0),
                "effective_flops": FLOPS_WHEN_FULL * app.loads.get(core, 0),
            }
            for core in range(len(self.busy_seconds))
        }
        rate = app.runs_per_second if any(app.loads.values()) else 0
        latency = None
        if rate > 0:
            latency = {name: n * max(app.loads.values()) / rate for name, n in LATENCY.items()}
        percent = 100 * app.process.cpus / len(self.machine.host.top_kilohertz)
        report = {
            "neuroncore_counters": {"neuroncores_in_use": cores},
            "execution_stats": {
                "error_summary": dict.fromkeys(
                    "numerical transient model runtime hardware".split(), 0
                ),
                "execution_summary": {"completed": rate} | dict.fromkeys(RESULTS.split(), 0),
                "latency_stats": {"total_latency": latency, "device_latency": latency},
            },
            "memory_used": self._memory(app),
            "neuron_runtime_vcpu_usage": {
                "vcpu_usage": {"user": percent * USER_SHARE, "system": percent * (1 - USER_SHARE)}
            },
        }
        return {
            "pid": app.process.pid,
            "neuron_runtime_tag": app.tag,
            "error": "",
            "report": report,
        }

    def _report(self) -> dict[str, Any]:
        """Returns a report that covers one second."""
        instance, host = self.instance, self.machine.host
        cpus = len(host.top_kilohertz)
        usage = dict.fromkeys(("nice", "system", "io_wait", "irq", "soft_irq"), 0.0)
        usage["user"] = 100 * sum(process.cpus for process in self.machine.processes) / cpus
        kinds = [
            f"{part}_ecc_{kind}"
            for part in ("mem", "sram")
            for kind in ("corrected", "uncorrected")
        ]
        ecc = [
            {"neuron_device_index": d} | dict.fromkeys(kinds, 0) for d in range(instance.devices)
        ]
        return {
            "neuron_runtime_data": [self._application(app) for app in self.applications],
            "system_data": {
                "vcpu_usage": {
                    "average_usage": usage,
                    "usage_data": {str(n): usage for n in range(cpus)},
                },
                "memory_info": {
                    "memory_total_bytes": host.memory_bytes,
                    "memory_used_bytes": 3 * GIB,
                    "swap_total_bytes": 0,
                    "swap_used_bytes": 0,
                },
                "neuron_hw_counters": {"neuron_devices": ecc},
            },
            "instance_info": {
                "instance_name": "simulated",
                "instance_id": "i-00000000000000000",
                "instance_type": instance.name,
                "instance_availability_zone": "us-east-1a",
                "instance_region": "us-east-1",
                "subnet_id": "subnet-00000000000000000",
                "error": "",
            },
            "neuron_hardware_info": {
                "neuron_device_type": instance.chip.lower(),
                "neuron_device_count": instance.devices,
                "neuron_device_memory_size": instance.memory_bytes,
                "neuroncore_per_device_count": instance.cores,
                "logical_neuroncore_config": instance.pair,
                "error": "",
            },
        }
