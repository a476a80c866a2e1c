"""`run` on Macs whose sources mislead as the real ones do."""

import pytest

from ..simulator.device import MIB
from ..simulator.mac import ANED_COALITION, MacProcess
from .staged import staged_run

TERMINAL = 4
OTHER_PID = 5_000_000  # The real command never has a pid this high.


@pytest.fixture
def quiet(simulate):
    """Starts a Mac on which only the desktop is running."""

    def start(name):
        mac = simulate(name)
        with mac.lock:
            mac.processes = [process for process in mac.processes if process.name != "Python"]
            mac.advance(0)
        return mac

    return start


def command(mac, *others, **loads):
    """Returns an `appear` function for a command in Terminal, and for what starts with it."""

    def appear(pid, parent):
        process = MacProcess(pid, "Python", TERMINAL, cpus=0.7, parent=parent, **loads)
        mac.processes += [*others, process]
        return lambda: mac.processes.remove(process)

    return appear


def load(run, device):
    return run.devices[device]["busy_seconds"]["value"] / run.seconds


@pytest.mark.parametrize("truth", [0.23, 1])
def test_the_gpus_load_is_not_the_drivers_percentage(accelstat, quiet, root, truth):
    """The driver says 67 and 8. At full load, the clients' time is 141 %."""
    mac = quiet("mac")
    with mac.lock:
        next(p for p in mac.processes if p.name == "WindowServer").gpu = truth
        mac.advance(0)
    gpu = accelstat.snapshot("--rootfs", root, "--interval=2s")["devices"][0]
    assert gpu["utilization_ratio"] == pytest.approx(truth, rel=0.1)
    assert gpu["utilization_basis"] == "clients"


@pytest.mark.parametrize("gpu", [None, 0], ids=["unconnected", "connected"])
def test_a_cpu_only_command_does_not_pass_as_the_desktop_gets_busier(accelstat, quiet, gpu):
    mac = quiet("mac")
    appear = command(mac, MacProcess(OTHER_PID, "Safari", 7, gpu=0.17), gpu=gpu)
    run = staged_run(accelstat, mac, appear, "--expect=gpu")
    assert (run.devices["gpu0"]["used"], run.status) == ("no", 3)


@pytest.mark.parametrize("first_since_boot", [False, True])
@pytest.mark.parametrize("service", ["aned", "TGOnDeviceInferenceProviderService"])
def test_work_that_is_attributed_to_a_service_is_an_estimate(
    accelstat, quiet, service, first_since_boot
):
    """aned is always running. The other service starts with the command."""
    mac = quiet("mac")
    if first_since_boot:
        with mac.lock:
            mac.ane_seconds.clear()
            mac.advance(0)
    started = [] if service == "aned" else [MacProcess(OTHER_PID, service, 7, uid=0)]
    billed_to = 7 if started else ANED_COALITION
    appear = command(mac, *started, ane=0.5, neural_bytes=MIB, ane_billed_to=billed_to)
    run = staged_run(accelstat, mac, appear, "--expect=ane")
    assert (run.verdict, run.status) == ("ran on ane0 (estimate), not on gpu0", 0)
    assert f"attributed to {service[:16]}" in run.devices["ane0"]["reason"]
    assert load(run, "ane0") == pytest.approx(0.5, abs=0.12)


def test_an_app_whose_time_first_appears_during_the_run_is_named(accelstat, quiet):
    mac = quiet("mac")
    run = staged_run(accelstat, mac, command(mac, ane=0.5), "--expect=ane")
    assert (run.verdict, run.status) == ("ran on ane0 (estimate), not on gpu0", 0)
    assert "attributed to Terminal" in run.devices["ane0"]["reason"]


def test_power_shows_work_while_the_bandwidth_floor_stays_at_f1(accelstat, quiet):
    mac = quiet("mac-m5")
    run = staged_run(accelstat, mac, command(mac, ane=0.5, neural_bytes=MIB), "--expect=ane")
    assert (run.verdict, run.status) == ("used ane0, load unknown; did not use gpu0", 0)
    watts = run.devices["ane0"]["energy_joules"]["value"] / run.seconds
    assert watts == pytest.approx(2.5, abs=0.6)


@pytest.mark.parametrize("name", ["mac", "mac-m5", "mac-m6"])
def test_a_loaded_model_that_never_runs_is_no_use(accelstat, quiet, name):
    mac = quiet(name)
    run = staged_run(accelstat, mac, command(mac, neural_bytes=MIB), "--expect=ane")
    assert (run.devices["ane0"]["used"], run.status) == ("no", 3)
