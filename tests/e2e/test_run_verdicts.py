"""`run` on simulated machines, whose true loads are known."""

import json

import pytest

from ..simulator.device import GIB, MIB
from ..simulator.mac import MacProcess
from .staged import end_all, program, staged_run


def named(machine, name):
    return next(process for process in machine.processes if process.name == name)


def load(run, device):
    return run.devices[device]["busy_seconds"]["value"] / run.seconds


@pytest.fixture
def laptop(simulate):
    """The 155H with only the compositor and the video transcodes running."""
    machine = simulate("155h")
    end_all(machine, "python3", "whisper")
    return machine


def test_own_use(accelstat, laptop):
    gpu = laptop.devices[0]
    appear = program(laptop, lambda process: process.open(gpu, 2 * GIB, compute=0.6))
    run = staged_run(accelstat, laptop, appear, "--expect=gpu:40")
    assert (run.verdict, run.status) == ("ran on gpu0 (compute), not on npu0", 0)
    device = run.devices["gpu0"]
    assert device["busy_seconds"]["attribution"] == "own"
    assert 0.5 <= load(run, "gpu0") <= 0.61
    assert device["peak_memory_bytes"] == {"value": 2 * GIB, "attribution": "own"}
    assert device["energy_joules"]["attribution"] == "estimate"
    # The simulated GPU draws 15.9 W times its highest load, which was the transcode's 25 %.
    watts = device["energy_joules"]["value"] / run.seconds
    assert watts == pytest.approx(15.9 * (0.6 - 0.25), abs=1.5)
    command = run.report["command"]
    assert sum(command["cpu_seconds"].values()) / run.seconds == pytest.approx(0.7, abs=0.12)
    assert command["peak_resident_bytes"] >= 200 * MIB
    assert run.causes == set()


def test_no_use(accelstat, laptop):
    run = staged_run(accelstat, laptop, program(laptop, cpus=1), "--expect=npu")
    assert run.verdict == "used no accelerator: all on the CPU; sh never opened an accelerator"
    assert (run.status, run.causes) == (3, {"cpu_thread"})


def test_a_device_that_is_opened_and_left_idle(accelstat, laptop):
    appear = program(laptop, lambda process: process.open(laptop.devices[1], MIB))
    run = staged_run(accelstat, laptop, appear, "--expect=npu0")
    assert run.verdict == (
        "used no accelerator: all on the CPU; sh opened npu0 but ran nothing on it"
    )
    assert run.devices["npu0"]["reason"] == "sh opened this device but ran nothing on it"
    assert run.status == 3


def test_video_and_copies_do_not_meet_an_expectation(accelstat, laptop):
    appear = program(laptop, lambda p: p.open(laptop.devices[0], MIB, video=0.5, copy=0.1))
    run = staged_run(accelstat, laptop, appear, "--expect=gpu", "--baseline=0")
    assert run.verdict.endswith("all on the CPU; sh used gpu0 only for video or copies")
    assert run.status == 3


def test_use_by_a_grandchild(accelstat, laptop):
    def appear(pid, parent):
        family = []
        # The grandchild has the lowest pid, as after the numbers have wrapped.
        for own, its_parent in ((pid, parent), (90, pid), (80, 90)):
            with laptop.starting("worker", cpus=0.3, pid=own, parent=its_parent) as process:
                family.append(process)
        process.open(laptop.devices[1], 300 * MIB, npu=1)
        return lambda: [laptop.end(process) for process in family]

    run = staged_run(accelstat, laptop, appear, "--expect=npu:50", seconds=5)
    assert (run.verdict, run.status) == ("ran on npu0 (estimate), not on gpu0", 0)
    assert load(run, "npu0") == pytest.approx(1, abs=0.1)
    assert run.causes == {"device_full"}
    assert "~" in run.text


def test_a_busy_neighbour_is_named_and_is_not_the_command(accelstat, simulate):
    laptop = simulate("155h")
    run = staged_run(accelstat, laptop, program(laptop, cpus=0), "--expect=gpu")
    assert run.verdict == (
        "used no accelerator itself; sh never opened an accelerator; "
        "python3 chat.py (pid 2137) used gpu0 and whisper (pid 2174) used npu0 meanwhile"
    )
    assert run.status == 3


def test_a_server_that_starts_to_work_is_named(accelstat, laptop):
    with laptop.lock:
        client = named(laptop, "ollama").open(laptop.devices[0], GIB, compute=0)
    appear = program(laptop, lambda _: client.loads.update(compute=0.8), cpus=0.02)
    run = staged_run(accelstat, laptop, appear, "--expect=gpu")
    assert run.verdict.endswith("ollama (pid 2211) used gpu0, perhaps for sh")
    assert (run.devices["gpu0"]["used"], run.status) == ("elsewhere", 4)


def test_a_steady_baseline_is_subtracted(accelstat, simulate):
    laptop = simulate("155h")
    appear = program(laptop, lambda process: process.open(laptop.devices[1], MIB, npu=0.5))
    run = staged_run(accelstat, laptop, appear, "--expect=npu:85")
    assert (run.verdict, run.status) == ("ran on npu0 (estimate), not on gpu0", 3)
    assert load(run, "npu0") == pytest.approx(0.5, abs=0.08)
    assert run.devices["npu0"]["busy_seconds"]["spread"] > 0
    assert "neighbour" in run.causes


def test_a_change_within_a_noisy_baseline_gives_cannot_tell(accelstat, simulate):
    laptop = simulate("155h")

    def bursts():
        (client,) = named(laptop, "whisper").clients.values()
        while True:
            client.loads["npu"] = 0.7 if client.loads["npu"] < 0.5 else 0.05
            yield 1.5  # The NPU is read once a second, which would average shorter bursts out.

    with laptop.lock:
        laptop.tell(bursts())
    appear = program(laptop, lambda process: process.open(laptop.devices[1], MIB, npu=0.1))
    run = staged_run(accelstat, laptop, appear, "--expect=npu", "--baseline=4s")
    assert (run.verdict, run.status) == ("cannot tell whether sh used npu0; did not use gpu0", 4)
    assert "noise" in run.devices["npu0"]["reason"]


def test_the_memory_of_several_workers_is_summed(accelstat, laptop):
    def appear(pid, parent):
        family = []
        for own, its_parent in ((pid, parent), (90, pid), (91, pid), (92, pid)):
            with laptop.starting("worker", cpus=0.3, pid=own, parent=its_parent) as process:
                process.resident_bytes = 300 * MIB
                family.append(process)
        return lambda: [laptop.end(process) for process in family]

    run = staged_run(accelstat, laptop, appear, "--baseline=0")
    assert run.report["command"]["peak_total_resident_bytes"] == 1200 * MIB
    text = " ".join(run.text.split())
    assert "300 MiB peak resident (largest process), 1.2 GiB in all processes" in text


@pytest.mark.parametrize("cpus, causes", [(0, set()), (0.4, {"all_cpus"})])
def test_busy_cpus_hold_back_only_a_command_that_wants_one(accelstat, laptop, cpus, causes):
    with laptop.starting("make", cpus=19):
        pass
    run = staged_run(accelstat, laptop, program(laptop, cpus=cpus), "--baseline=0")
    assert run.causes == causes


def test_a_run_too_short_to_sample_gives_cannot_tell(accelstat, laptop, root):
    result = accelstat.run("run", "--rootfs", root, "--baseline=0", "--expect=npu", "true")
    assert result.stderr.startswith("Verdict: cannot tell whether true used gpu0 and npu0")
    assert result.returncode == 4


@pytest.mark.parametrize(
    "target, verdict",
    [
        ("chat.py", "ran on gpu0 (compute), not on npu0"),
        ("2174", "ran on npu0 (estimate), not on gpu0"),
        ("ollama", "used no accelerator: all on the CPU; ollama never opened an accelerator"),
    ],
)
def test_an_attached_server(accelstat, simulate, root, target, verdict):
    simulate("155h")
    flags = ["--rootfs", root, f"--attach={target}", "--duration=3s", "--format=json"]
    result = accelstat.run("run", *flags)
    report = json.loads(result.stderr)
    assert (report["verdict"], result.returncode, result.stdout) == (verdict, 0, "")
    loads = [d.get("busy_seconds", {}).get("value", 0) for d in report["devices"]]
    truth = {"chat.py": [0.72, 0], "2174": [0, 0.35], "ollama": [0, 0]}[target]
    assert [s / report["wall_seconds"] for s in loads] == pytest.approx(truth, abs=0.07)


def on_mac(mac, **loads):
    def appear(pid, parent):
        mac.processes.append(MacProcess(pid, "Python", 4, cpus=0.7, parent=parent, **loads))
        return mac.processes.pop

    return appear


def awake_only(simulate, name, uses):
    """Returns a machine with a suspended NPU, and a command that opens the NPU."""
    machine = simulate(name)
    if name == "mac-13":
        with machine.lock:
            named(machine, "Python").ane = 0
        return machine, on_mac(machine, ane=0.5 * uses)
    end_all(machine, "python3", "whisper", "gst-launch-1.0")
    if name == "155h-6.5":
        return machine, program(machine, lambda p: p.open(machine.devices[1], MIB, npu=0.4 * uses))
    if uses:
        return machine, program(machine, lambda p: machine.apu.run(p, seconds=0.02, period=0.05))
    return machine, program(machine, lambda process: process.hold("/dev/apusys"))


@pytest.mark.parametrize("uses", [True, False])
@pytest.mark.parametrize(
    "name, device", [("155h-6.5", "npu0"), ("mac-13", "ane0"), ("genio-700-nolog", "apu0")]
)
def test_where_only_awake_time_is_known(accelstat, simulate, name, device, uses):
    machine, appear = awake_only(simulate, name, uses)
    run = staged_run(accelstat, machine, appear, "--expect=npu", "--baseline=1200ms")
    assert "busy_seconds" not in run.devices[device]
    if uses:
        assert (run.verdict, run.status) == (f"used {device}, load unknown; did not use gpu0", 0)
    else:
        # Opening a device can wake it, and awake time cannot tell that from a little work.
        assert (run.devices[device]["used"], run.status) in [("no", 3), ("cannot_tell", 4)]


@pytest.mark.parametrize("ane, status", [(0.4, 0), (0, 4)])
def test_another_command_of_the_same_terminal_is_subtracted(accelstat, simulate, ane, status):
    mac = simulate("mac")
    run = staged_run(accelstat, mac, on_mac(mac, ane=ane), "--expect=ane")
    assert run.status == status
    if ane:
        assert run.verdict == "ran on ane0 (estimate), not on gpu0"
        assert load(run, "ane0") == pytest.approx(ane, abs=0.08)
        assert "Terminal" in run.devices["ane0"]["reason"]


def test_work_that_a_system_service_does_is_an_estimate(accelstat, simulate):
    phone = simulate("android")
    with phone.lock:
        (earlier,) = phone.apu.models
        earlier.period = 1000

    def appear(pid, parent):
        phone.apu.run(earlier.process, seconds=0.012, period=0.04)
        vanish = program(phone, cpus=0.1)(pid, parent)
        return lambda: (setattr(phone.apu.models[-1], "period", 1000), vanish())

    phone.advance(0.1)
    run = staged_run(accelstat, phone, appear, "--expect=apu")
    assert (run.verdict, run.status) == ("ran on apu0 (estimate), not on gpu0", 0)
    assert load(run, "apu0") == pytest.approx(0.3, abs=0.08)


def test_an_attached_neuron_application(accelstat, simulate, root):
    node = simulate("inf2")
    flags = ["--rootfs", root, "--attach=serve.py", "--duration=3s", "--expect=neuron:30"]
    result = accelstat.run("run", *flags, variables=node.variables)
    assert (result.stderr.splitlines()[0], result.returncode) == ("Verdict: ran on neuron0", 0)
    assert "core 0" in result.stderr and "core 1" not in result.stderr
