"""`run` on the simulated MediaTek boards, whose true loads are known."""

import pytest

from .staged import end_all, program, staged_run

PERIOD = 0.02


def idle(simulate, name):
    """Returns a board on which only the compositor works."""
    board = simulate(name)
    end_all(board, "python3", "gst-launch-1.0")
    return board


def infer(board, load):
    return program(board, lambda process: board.apu.run(process, load * PERIOD, PERIOD))


# The baseline decides whether the run starts at a read of the log, or between two reads.
@pytest.mark.parametrize("name, baseline", [("genio-700", "1s"), ("genio-720", "1500ms")])
@pytest.mark.parametrize("seconds, load", [(1.9, 0.4), (1.8, 0.89)])
def test_a_short_run_is_counted_to_its_end(accelstat, simulate, name, baseline, seconds, load):
    board = idle(simulate, name)
    before = board.apu.busy_seconds
    flags = ["--expect=apu", f"--baseline={baseline}"]
    run = staged_run(accelstat, board, infer(board, load), *flags, seconds=seconds)
    assert (run.verdict, run.status) == ("ran on apu0, not on gpu0", 0)
    busy = run.devices["apu0"]["busy_seconds"]
    assert busy["attribution"] == "own"
    truth = board.apu.busy_seconds - before
    assert truth == pytest.approx(load * run.seconds, abs=2 * PERIOD)
    assert busy["value"] / run.wall == pytest.approx(truth / run.wall, abs=0.03)

    # A point has the load since the point before it. The log is read once a second, which blurs
    # the start and the end of the work, but must not move its middle.
    points = run.report["timeline"]
    spans = [(a["seconds"], b["seconds"], b) for a, b in zip(points, points[1:])]
    for series in ("busy", "own_busy"):
        work = [((a + b) / 2, (b - a) * p.get(series, {}).get("apu0", 0)) for a, b, p in spans]
        total = sum(amount for _, amount in work)
        middle = sum(time * amount for time, amount in work) / total
        assert total == pytest.approx(truth, rel=0.3)
        assert middle == pytest.approx(run.report["baseline_seconds"] + run.wall / 2, abs=0.4)


@pytest.mark.parametrize("flags", [[], ["--baseline=0"]])
def test_without_the_log_a_genio_720_is_used_from_an_idle_start(accelstat, simulate, flags):
    board = idle(simulate, "genio-720-nolog")
    run = staged_run(accelstat, board, infer(board, 0.89), "--expect=apu", *flags)
    assert (run.verdict, run.status) == ("used apu0, load unknown; did not use gpu0", 0)
    assert "busy_seconds" not in run.devices["apu0"]


@pytest.mark.parametrize(
    "name, used",
    [("genio-720", "no"), ("genio-700-nolog", "cannot_tell"), ("genio-720-nolog", "cannot_tell")],
)
def test_the_wake_up_on_opening_the_apu_is_no_work(accelstat, simulate, name, used):
    board = idle(simulate, name)
    appear = program(board, lambda process: process.hold("/dev/apusys"))
    assert staged_run(accelstat, board, appear).devices["apu0"]["used"] == used


@pytest.mark.parametrize("works, used", [(True, "yes"), (False, "no")])
def test_an_unrooted_phone_is_judged_by_its_interrupts(accelstat, simulate, works, used):
    phone = simulate("android-unrooted")
    with phone.lock:
        (earlier,) = phone.apu.models
        phone.apu.models.clear()

    def ask_the_service(_):
        if works:
            phone.apu.run(earlier.process, seconds=0.012, period=0.04)

    run = staged_run(accelstat, phone, program(phone, ask_the_service))
    assert run.devices["apu0"]["used"] == used
    assert ("interrupts" in run.devices["apu0"]["reason"]) == works
    # The service could have used the GPU too, of which nothing can be read.
    assert run.devices["gpu0"]["used"] == "cannot_tell"


def test_a_stale_load_file_is_no_work(accelstat, simulate):
    board = idle(simulate, "genio-700")
    end_all(board, "weston")
    with board.lock:
        board.tree.write(board.load_file[0], 80)
    run = staged_run(accelstat, board, program(board), "--expect=gpu")
    assert run.verdict.startswith("used no accelerator: all on the CPU")
    assert {point["busy"].get("gpu0", 0) for point in run.report["timeline"][1:]} == {0}
