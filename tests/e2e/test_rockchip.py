"""Runs the binary on the simulated RK3588, also with the load files of real boards."""

import pytest
from pytest import approx

from ..simulator.machines import MACHINES
from ..simulator.rockchip import CAMERA_PASSWORD, DEBUGFS, PLATFORM
from .programs import watch_opens
from .staged import end_all, program, staged_run
from .trees import loads, sources, write_listing


@pytest.fixture
def still_board(root):
    """A board whose files do not change."""
    return MACHINES["rk3588"](root)


@pytest.fixture
def read(accelstat, root):
    return lambda *flags: accelstat.snapshot("--rootfs", root, "--interval=100ms", *flags)


def device_of(snapshot, kind):
    (device,) = [device for device in snapshot["devices"] if device["kind"] == kind]
    return device


def test_each_block_is_listed_as_what_it_is(still_board, read):
    snapshot = read()
    # Release 0.1.0 gave the names gpu0 and gpu1 to the display controller and to the NPU.
    assert [(d["device"], d["model"]) for d in snapshot["devices"]] == [
        ("gpu2", "RK3588 Mali"),
        ("npu0", "RK3588 NPU"),
        ("video0", "RK3588 video and 2D"),
    ]
    npu = device_of(snapshot, "npu")
    assert (loads(npu), npu["utilization_ratio"]) == ({0: 60, 1: 0, 2: 0}, approx(0.2))
    assert (npu["clocks"][0]["hertz"], npu["temperatures_celsius"]) == (1e9, {"npu-thermal": 54})
    assert loads(device_of(snapshot, "video")) == {"dec": 15, "enc": 0, "rga2": 30, "rga3": 4}
    assert snapshot["host"]["dram_frequency_hertz"] == 2112e6
    assert [[use["device"] for use in p["devices"]] for p in snapshot["processes"]] == [["npu0"]]


@pytest.mark.parametrize(
    "name, percents, mean",
    [
        ("load-busy", {0: 86, 1: 84, 2: 61}, 77),
        ("load-overflow", {0: 99, 1: 99}, None),
        ("load-one-core-idle", {0: 0}, 0),
        ("load-one-core-busy", {0: 48}, 48),
        ("debugfs-light-load", {0: 4, 1: 0, 2: 0}, 4 / 3),
        ("debugfs-idle", {0: 0, 1: 0, 2: 0}, 0),
    ],
)
def test_captured_npu_load(still_board, read, captures, name, percents, mean):
    capture = captures / f"rockchip/rknpu-{name}.txt"
    if name.startswith("debugfs"):
        write_listing(still_board.tree, DEBUGFS, capture)
    else:
        still_board.tree.write(f"{DEBUGFS}/rknpu/load", capture.read_bytes())
    snapshot = read()
    npu = device_of(snapshot, "npu")
    assert loads(npu) == percents
    if mean is None:
        assert "utilization_ratio" not in npu
        assert "core 2" in sources(snapshot, "rockchip")["npu0", "busy time"]["detail"]
    else:
        assert 100 * npu["utilization_ratio"] == approx(mean, abs=1e-3)


def test_captured_video_loads(still_board, read, captures):
    tree, folder = still_board.tree, captures / "rockchip"
    tree.write("/proc/mpp_service/load", (folder / "mpp-load-transcode.txt").read_bytes())
    tree.write(f"{DEBUGFS}/rkrga/load", (folder / "rkrga-load.txt").read_bytes())
    for core in ("fdbd0000", "fdbe0000"):
        tree.write(f"{PLATFORM}/{core}.rkvenc-core/power/runtime_status", "active")
    idle = dict.fromkeys(("av1_dec", "jpeg", "jpeg_enc", "video", "video_enhance", "rga3"), 0)
    assert loads(device_of(read(), "video")) == idle | {"enc": 54.52, "dec": 17.525, "rga2": 59}


def test_a_core_missing_from_the_line_is_absent(still_board, read):
    still_board.tree.write(f"{DEBUGFS}/rknpu/load", "NPU load:  Core0: 86%, Core2: 61%,")
    npu = device_of(read(), "npu")
    assert loads(npu) == {0: 86, 2: 61} and "utilization_ratio" not in npu


def test_without_debugfs_there_are_awake_time_and_interrupts(still_board, read):
    still_board.tree.remove(DEBUGFS)
    still_board.tree.write("/proc/mpp_service/load", "please set load_interval first!!!")
    snapshot = read()
    npu, found = device_of(snapshot, "npu"), sources(snapshot, "rockchip")
    assert npu["engines"] == [] and npu["awake"] and "interrupts" in npu
    assert "Mount debugfs" in found["npu0", "busy time"]["cure"]
    assert "load_interval" in found[None, "video load"]["cure"]


def test_a_powered_off_npu_has_no_load_and_no_clock(still_board, read):
    still_board.tree.write(f"{PLATFORM}/fdab0000.npu/power/runtime_status", "suspended")
    npu = device_of(read(), "npu")
    assert loads(npu) == {0: 0, 1: 0, 2: 0} and "hertz" not in npu["clocks"][0]


@pytest.mark.linux
def test_nothing_that_wakes_or_disturbs_is_opened(accelstat, still_board, root, cleanup, read):
    paths = [root / "dev/dri", root / "dev/mali0", root / DEBUGFS[1:] / "rknpu/freq"]
    paths += [*root.glob("sys/class/devfreq/*/load"), *root.glob("sys/class/misc/*/device/util*")]
    still_board.tree.remove(f"{DEBUGFS}/mali0")
    opened = watch_opens(paths, cleanup)
    accelstat.output("doctor", "--rootfs", root)
    assert loads(device_of(read(), "gpu")) == {} and not opened()
    assert loads(device_of(read("--intrusive=mali_devfreq"), "gpu")) == {"gpu": 100} and opened()


@pytest.mark.parametrize("cut_at", ["num of scheduler", "\t process"])
def test_no_command_line_of_an_rga_client_gets_out(accelstat, still_board, root, tmp_path, cut_at):
    text = still_board.tree.path(f"{DEBUGFS}/rkrga/load").read_text()
    still_board.tree.write(f"{DEBUGFS}/rkrga/load", cut_at + text.partition(cut_at)[2])
    capture = tmp_path / "capture"
    outputs = accelstat.run("doctor", "--rootfs", root, f"--capture={capture}").stdout
    outputs += capture.read_text() + accelstat.output("--rootfs", root, "--format=json")
    assert "rkrga/load" in outputs and CAMERA_PASSWORD not in outputs


def test_one_model_on_all_cores_has_the_time_of_one(accelstat, simulate):
    board = simulate("rk3588")
    end_all(board, "frigate.detecto")
    board.advance(5)

    def work(process):
        board.use_npu(process, core=0, load=0.3)
        board.npu_users |= {-core: (process, core, 0.3) for core in (1, 2)}

    run = staged_run(accelstat, board, program(board, work), "--expect=npu:70")
    assert run.verdict.startswith("ran on npu0 (estimate)") and run.status == 3
    assert run.devices["npu0"]["busy_seconds"]["value"] / run.seconds == approx(0.3, abs=0.06)
    assert "video0" not in run.devices
