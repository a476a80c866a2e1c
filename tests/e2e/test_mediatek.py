"""Runs the binary on the simulated MediaTek boards."""

import json
import os
import re
import shutil
import signal
import subprocess

import pytest

from .programs import assert_promtool_accepts, eventually, start, watch_opens

BOARDS = ["genio-350", "genio-700", "genio-700-nolog", "genio-720", "android"]
SHELL_UID = 2000  # The user of `adb shell`.


@pytest.mark.parametrize("number", [700, 720])
def test_overlapping_models_are_a_union_for_the_device(accelstat, simulate, root, number):
    simulate(f"genio-{number}")
    snapshot = accelstat.snapshot("--rootfs", root, "--interval=2s")
    gpu, apu = snapshot["devices"]
    assert (apu["device"], apu["kind"], apu["model"]) == ("apu0", "npu", f"Genio {number} APU")
    assert apu["utilization_ratio"] == pytest.approx(0.5, rel=0.1)
    assert set(apu["executions"]) == ({"unknown"} if number == 700 else {"completed", "failed"})
    assert apu["executions"]["unknown" if number == 700 else "completed"][
        "per_second"
    ] == pytest.approx(40, rel=0.1)
    assert apu["clocks"][0] == {"clock": "mdla", "max_hertz": 900e6, "limit_hertz": 900e6}
    assert apu["temperatures_celsius"] == {"apu": 54}
    assert gpu["utilization_ratio"] == pytest.approx(0.12)
    assert snapshot["host"]["dram_transfers_per_second"] == 3733e6
    processes = {p["process"]: p for p in snapshot["processes"]}
    for name, seconds in (("python3", 0.020), ("gst-launch-1.0", 0.010)):
        (use,) = processes[name]["devices"]
        assert use["engines"][0]["busy_ratio"] == pytest.approx(seconds * 20, rel=0.1)
        assert processes[name]["latencies"][0]["seconds"] == pytest.approx(seconds, abs=2e-6)
    assert processes["weston"]["devices"][0]["memory"][0]["bytes"] == 12_000 * os.sysconf(
        "SC_PAGESIZE"
    )


def test_without_the_log_there_are_awake_time_and_holders(accelstat, simulate, root):
    simulate("genio-700-nolog")
    table = accelstat.output("--rootfs", root)
    assert re.search(r"^apu0 +Genio 700 APU +awake [56]\d%", table, re.M)
    assert re.search(r"python3 detect.py +apu0 +unknown ", table)
    assert "CONFIG_MTK_APUSYS_DEBUG" in accelstat.output("doctor", "--rootfs", root)


def test_a_genio_720_has_hyphens_in_its_device_names(accelstat, simulate, root):
    simulate("genio-720-nolog")
    assert re.search(r"^apu0 +Genio 720 APU +awake \d+%", accelstat.output("--rootfs", root), re.M)


def test_an_unrooted_phone_has_interrupts_and_says_what_root_would_add(accelstat, simulate, root):
    simulate("android-unrooted")
    user = {}
    if os.geteuid() == 0:
        accelstat.binary = shutil.copy(accelstat.binary, root)
        user = {"user": SHELL_UID, "group": SHELL_UID, "extra_groups": []}
    output = accelstat.output("--rootfs", root, "--interval=2s", "--format=json", **user)
    gpu, apu = json.loads(output)["devices"]
    # Each of 25 inferences a second has a reply, and then a request to cut the power.
    assert apu["interrupts"]["per_second"] == pytest.approx(50, rel=0.3)
    assert "utilization_ratio" not in gpu and "utilization_ratio" not in apu
    table = " ".join(accelstat.output("--rootfs", root, **user).split())
    assert re.search(r"apu0 load[^:]*: [^:]*/proc/aputag/mdw.*?denied.*?adb root", table)


def test_genio_350_shows_its_remote_processor(accelstat, simulate, root):
    simulate("genio-350")
    gpu, apu = accelstat.snapshot("--rootfs", root)["devices"]
    assert (gpu["bus_id"], apu["firmware_running"]) == ("13040000.mali", True)
    assert apu["interrupts"]["per_second"] == pytest.approx(30, rel=0.15)
    assert "utilization_ratio" not in apu and not apu["awake"]


def test_phone_has_nnapi_work_under_the_vendors_service(accelstat, simulate, root):
    simulate("android")
    snapshot = accelstat.snapshot("--rootfs", root)
    gpu, apu = snapshot["devices"]
    assert (snapshot["host"]["os"], apu["model"]) == ("Android", "MT6893 APU")
    assert (gpu["utilization_ratio"], gpu["clocks"][0]["hertz"]) == (pytest.approx(0.35), 570e6)
    assert snapshot["host"]["dram_transfers_per_second"] == 4266e6
    users = {p["process"]: [use["device"] for use in p["devices"]] for p in snapshot["processes"]}
    assert (users["android.hardwar"], users["com.example.cam"]) == (["apu0"], ["gpu0"])


@pytest.mark.parametrize("name", BOARDS)
def test_no_kernel_address_in_any_output(accelstat, simulate, root, name):
    board = simulate(name)
    with board.lock:
        if board.apu:
            board.apu.ring.append("garbled kid=0xffffff80c1230000 ffffff80c4560008\n")
    flags = ["--rootfs", root, "--interval=100ms"]
    outputs = [accelstat.output(*flags, f"--format={form}") for form in ("prometheus", "json")]
    outputs.append(accelstat.output("doctor", "--rootfs", root))
    assert_promtool_accepts(outputs[0])
    assert not re.search("ffffff|c123|55a0001", "".join(outputs))
    assert ("kid=0x<redacted>" in outputs[2]) == (name in ("genio-700", "genio-720", "android"))


@pytest.mark.linux
def test_by_default_nothing_is_written_and_nothing_intrusive_opened(
    accelstat, simulate, root, cleanup
):
    board = simulate("genio-700")
    board.tree.remove("/sys/bus/platform/devices/13000000.mali/gpu_utilization")
    board.load_file = ("/elsewhere", "{}")
    board.tree.write("/sys/kernel/tracing/events/mdw_rv_events/mdw_rv_cmd/enable", 0)
    board.tree.folder("/sys/kernel/tracing/instances")
    intrusive = [
        root / path
        for path in (
            "dev/apusys",
            "dev/mali0",
            "proc/mtk_mali/utilization",
            "sys/class/misc/apusys/log/ulog",
            "sys/class/misc/apusys/sched/reserv_time_remain",
            "sys/kernel/debug/apusys/power",
            "sys/kernel/debug/clk/clk_summary",
            "sys/kernel/tracing/events/mdw_rv_events/mdw_rv_cmd",
        )
    ]
    opened = watch_opens(intrusive, cleanup)
    accelstat.output("doctor", "--rootfs", root)
    accelstat.output("--rootfs", root)
    assert not opened()
    assert (root / "sys/kernel/debug/apusys/power").read_text() == ""

    accelstat.output(
        "--rootfs",
        root,
        "--intrusive=apu_clock,mali_proc,apu_ftrace",
        "--count=20",
        "--interval=100ms",
    )
    assert {path.name for path in opened()} == {"utilization", "power", "mdw_rv_cmd"}
    assert (root / "sys/kernel/debug/apusys/power").read_text() == "curr_status 0"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGPIPE])
def test_show_cleans_up_before_it_exits_on_a_signal(
    accelstat, stand_in, root, cleanup, stop
):
    """Destroying a probe stops its tool. The same step removes a trace instance."""
    flags = stand_in("trap ': >asked; exit' TERM; sleep 60 & : >started; wait")
    process = start(cleanup, [accelstat.binary, "--count=0", *flags], stdout=subprocess.PIPE)
    eventually((root / "started").exists)
    process.send_signal(stop)
    assert process.wait(timeout=30) == -stop
    assert (root / "asked").exists()
