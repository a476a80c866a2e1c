"""Runs the binary on the simulated AMD machines."""

import pytest
from pytest import approx

from ..simulator.amd_gpu import ROCM, AmdGpu
from ..simulator.device import GIB, MIB
from .programs import watch_opens
from .staged import end_all, program, staged_run
from .trees import loads, sources


def test_an_apus_memory_is_where_the_model_is(accelstat, simulate, root):
    simulate("strix-halo")
    table = accelstat.output("--rootfs", root, "--interval=200ms")
    gpu, npu, ollama = (
        next(line for line in table.splitlines() if word in line)
        for word in ("gpu0 ", "npu0 ", "ollama")
    )
    assert "82%" in gpu and "24.0/62.0 GiB" in gpu and "50.7 W" in gpu  # 1.5 W + 82 % of 60 W
    assert "40%" in npu and "1.6 W" in npu
    # fdinfo and KFD both list the model's buffers.
    assert ollama.split()[3:7] == ["gpu0", "unknown", "24.0", "GiB"]


def test_rocm_work_is_an_estimate(accelstat, simulate):
    machine = simulate("radeon")
    end_all(machine, "ollama")
    appear = program(machine, lambda process: machine.devices[0].run_rocm(process, GIB, 0.6))
    run = staged_run(accelstat, machine, appear, "--expect=gpu:30")
    assert (run.verdict, run.status) == ("ran on gpu0 (estimate)", 0)
    assert run.devices["gpu0"]["busy_seconds"]["value"] / run.seconds == approx(0.6, abs=0.1)


def test_a_load_that_an_idle_rocm_process_pins_is_no_work(accelstat, simulate):
    machine = simulate("radeon")
    end_all(machine, "ollama")
    machine.devices[0].pinned = True
    appear = program(machine, lambda process: machine.devices[0].run_rocm(process, GIB, 0))
    run = staged_run(accelstat, machine, appear, "--expect=gpu", seconds=1)
    assert (run.verdict, run.status) == ("cannot tell whether sh used gpu0", 4)


@pytest.mark.linux
def test_a_sleeping_card_is_not_read_and_its_first_load_is_not_believed(
    accelstat, simulate, root, cleanup
):
    machine = simulate("radeon-headless")
    gpu = machine.devices[0]
    end_all(machine, "ollama")
    machine.advance(6)
    folder = machine.tree.path(gpu.folder)
    waking = [root / "dev/kfd", root / "dev/dri", folder / "gpu_metrics", folder / "pcie_bw"]
    waking += [*folder.glob("*_busy_percent"), *folder.glob("pp_*")]
    waking += [p for p in folder.glob("hwmon/*/*") if not p.name.endswith(("name", "_label"))]
    opened = watch_opens(waking, cleanup)
    server = accelstat.serve("--rootfs", root, "--interval=100ms")
    snapshot = server.snapshot_when(lambda s: any("utilization_ratio" in d for d in s["devices"]))
    (device,) = snapshot["devices"]
    assert (loads(device), device["memory"][0]["used_bytes"]) == ({"gpu": 0}, 16 * MIB)
    assert "power_watts" not in device and not opened()

    with machine.starting("rocminfo") as process:
        gpu.run_rocm(process, MIB, 0)

    snapshot = server.snapshot_when(lambda s: "power_watts" in s["devices"][0])
    assert not [one for one in snapshot["devices"][0]["engines"] if one["engine"] == "gpu"]
    assert "just woken up" in sources(snapshot, "amd")["gpu0", "busy time"]["detail"]
    assert opened()


@pytest.mark.linux
def test_the_npus_own_sensors_are_never_opened(accelstat, simulate, root, cleanup):
    npu = simulate("strix-halo").devices[0]
    leaking = root / npu.folder[1:] / "hwmon/hwmon9/power1_input"
    opened = watch_opens([root / "dev/accel", leaking], cleanup)
    accelstat.output("doctor", "--rootfs", root)
    assert not opened()


def test_throttling_names_its_reason(accelstat, simulate, root):
    machine = simulate("radeon")
    machine.devices[0].throttle_bits |= 1 << 1
    machine.advance(0)
    device = accelstat.snapshot("--rootfs", root, "--interval=100ms")["devices"][0]
    assert device["throttled"] == {"power_cap": True, "thermal": False}


def test_an_idle_desktop_client_is_idle_beside_rocm(accelstat, simulate, root):
    machine = simulate("radeon")
    gpu = machine.devices[0]
    next(iter(gpu.rocm_processes.values())).loads[ROCM] = 0.5
    with machine.starting("firefox") as process:
        process.open(gpu, MIB)
    metrics = accelstat.output("--rootfs", root, "--interval=300ms", "--format=prometheus")
    assert [line for line in metrics.splitlines() if line.startswith("accel_process_busy_unk")] == [
        'accel_process_busy_unknown{device="gpu0",reason="uncounted",process="ollama"} 1'
    ]


def test_a_capture_holds_no_serial_number(accelstat, simulate, root, tmp_path):
    simulate("radeon")
    accelstat.output("doctor", "--rootfs", root, f"--capture={tmp_path / 'capture'}")
    text = (tmp_path / "capture").read_text()
    assert "drm_render_minor" in text
    assert str(AmdGpu.UNIQUE_ID) not in text and f"{AmdGpu.UNIQUE_ID:x}" not in text
