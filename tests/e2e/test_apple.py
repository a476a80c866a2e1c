"""The simulated Macs."""

import os
import re

import pytest

from .programs import assert_promtool_accepts


def test_core_ml_is_on_the_ane_and_tensorflow_on_the_gpu(accelstat, simulate, root):
    simulate("mac")
    snapshot = accelstat.snapshot("--rootfs", root, "--interval=2s")
    gpu, ane = snapshot["devices"]
    assert (gpu["device"], ane["device"], ane["kind"], ane["cores"]) == ("gpu0", "ane0", "npu", 16)
    assert ane["utilization_ratio"] == pytest.approx(0.4, rel=0.05)
    assert ane["awake"][0]["ratio"] == pytest.approx(0.5, rel=0.05)
    assert ane["power_watts"] == pytest.approx(2, rel=0.01)
    assert gpu["utilization_ratio"] == pytest.approx(0.66, rel=0.1)
    assert gpu["utilization_basis"] == "clients"
    assert gpu["clocks"][0]["hertz"] == 1380e6
    assert snapshot["host"]["cpu_energy_joules"]["per_second"] == pytest.approx(4.1, rel=0.01)
    # The cluster asks for 4056 MHz, and spends a quarter of its time at 2424 MHz.
    actual = (0.75 * 4056 + 0.25 * 2424) * 1e6
    assert snapshot["host"]["cpu_frequency_hertz"]["PCPU"] == pytest.approx(actual, rel=1e-3)

    uses = {
        (p.get("script", p["process"]), use["device"]): use
        for p in snapshot["processes"]
        for use in p["devices"]
    }
    assert set(uses) == {
        ("Terminal", "ane0"),
        ("transcribe.py", "ane0"),
        ("train_tf.py", "gpu0"),
        ("WindowServer", "gpu0"),
    }
    assert uses["train_tf.py", "gpu0"]["engines"][0]["busy_ratio"] == pytest.approx(0.6, rel=0.05)
    assert uses["transcribe.py", "ane0"]["memory"][0]["bytes"] == 640 << 20
    watts = {("train_tf.py", "gpu0"): 12 * 0.6, ("Terminal", "ane0"): 0.93 * 5 * 0.4}
    for key, truth in watts.items():
        assert uses[key]["estimated_energy_joules"]["per_second"] == pytest.approx(truth, rel=0.1)


def test_table_names_the_apps_process_and_the_thermal_pressure(accelstat, simulate, root):
    machine = simulate("mac")
    machine.thermal_pressure = 2
    machine.ane_throttle = "PPT_TRIG"
    text = accelstat.output("--rootfs", root)
    assert "the whole app, with Python transcribe.py (5120)" in text
    assert "THERMAL PRESSURE HEAVY" in text
    assert "THROTTLED: ppt" in text


def test_older_macos_shows_awake_time_in_place_of_load(accelstat, simulate, root):
    simulate("mac-13")
    assert re.search(
        r"^ane0 +M1 ANE +awake \d+% .* 2\.0 W", accelstat.output("--rootfs", root), re.M
    )
    assert "busy time: this needs macOS 15" in accelstat.output("doctor", "--rootfs", root)


def test_an_ane_that_draws_power_is_not_shown_as_asleep(accelstat, simulate, root):
    simulate("mac-m5")
    text = accelstat.output("--rootfs", root)
    assert re.search(r"^ane0 +M5 ANE +(-|unknown) .* 2\.0 W", text, re.M)


@pytest.mark.parametrize("name", ["mac-27", "mac-m6"])
def test_the_apps_energy_gives_the_anes_power_on_macos_27(accelstat, simulate, root, name):
    simulate(name)
    snapshot = accelstat.snapshot("--rootfs", root, "--powermetrics=off", "--interval=2s")
    assert snapshot["devices"][1]["power_watts"] == pytest.approx(0.93 * 5 * 0.4, rel=0.1)
    assert "cpu_energy_joules" not in snapshot["host"]
    doctor = accelstat.output("doctor", "--rootfs", root, "--powermetrics=off")
    assert "energy: an estimate, about 8% low" in doctor


def test_stalled_counters_give_no_power_and_doctor_says_why(accelstat, simulate, root):
    machine = simulate("mac-27")
    with machine.lock:
        machine.counts_ane = False
        machine.advance(0)
    flags = ["--rootfs", root, "--powermetrics=off"]
    gpu, ane = accelstat.snapshot(*flags)["devices"]
    assert gpu["power_watts"] > 0
    assert not {"power_watts", "energy_joules"} & set(ane)
    assert ane["energy_age_seconds"] >= 1200
    assert "energy: macOS has stalled the energy counter" in accelstat.output("doctor", *flags)


@pytest.mark.skipif(os.geteuid() != 0, reason="it needs root")
def test_without_root_another_users_process_has_a_load_but_no_cpu_time(accelstat, simulate, root):
    simulate("mac")
    nobody = {"user": 65534, "group": 65534, "extra_groups": []}
    for options, has_cpu_time in (({}, True), (nobody, False)):
        processes = accelstat.snapshot("--rootfs", root, **options)["processes"]
        server = next(p for p in processes if p["process"] == "WindowServer")
        assert server["devices"][0]["engines"][0]["busy_ratio"] > 0
        assert ("cpu_seconds" in server) == has_cpu_time


def test_mac_whose_queries_all_fail_is_explained(accelstat, root):
    (root / "mac-answers").mkdir()
    flags = ["--rootfs", root, "--powermetrics=off"]
    assert accelstat.output(*flags, "--interval=100ms").startswith("No accelerator found")
    assert re.search("absent +Apple ANE: .*H11ANEIn", accelstat.output("doctor", *flags))
    assert accelstat.run(*flags, "--probes=intel").returncode == 2


@pytest.mark.parametrize("name", ["mac", "mac-13", "mac-27", "mac-m5", "mac-m6"])
def test_promtool_accepts_each_mac(accelstat, simulate, root, name):
    simulate(name)
    assert_promtool_accepts(
        accelstat.output("--rootfs", root, "--format=prometheus", "--interval=200ms")
    )
