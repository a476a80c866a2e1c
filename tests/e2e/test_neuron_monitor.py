"""Tests neuron-monitor as a child process, both working and failing."""

import json
import os
import re
import shutil
import signal
import time
from pathlib import Path

import pytest

from .programs import PATIENCE_SECONDS, Metrics, eventually

RUNS = "accel_executions_total"


def application(pid=7, tag="1", percents=(50, 0), completed=10, error=""):
    cores = {str(n): {"neuroncore_utilization": percent} for n, percent in enumerate(percents)}
    report = {
        "neuroncore_counters": {"period": 1, "neuroncores_in_use": cores, "error": error},
        "execution_stats": {"period": 1, "execution_summary": {"completed": completed}},
    }
    return {"pid": pid, "neuron_runtime_tag": tag, "report": report}


def line(*applications, **more):
    hardware = {"neuron_device_count": 1, "neuroncore_per_device_count": 2}
    return (
        json.dumps({"neuron_runtime_data": applications, "neuron_hardware_info": hardware, **more})
        + "\n"
    )


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.fixture
def piped(accelstat, root):
    """Returns a server that reads standard input, and a function that feeds it."""
    flags = ["--rootfs", root, "--probes=neuron", "--neuron_monitor=-", "--neuron_compat"]
    reader, writer = os.pipe()
    with open(reader) as source, open(writer, "w") as sink:
        server = accelstat.serve(*flags, stdin=source)
        yield server, lambda text: (sink.write(text), sink.flush())


def wait_for_runs(server, count):
    return server.metrics_when(lambda metrics: metrics.total(RUNS) == count)


def test_good_lines_count_once_among_bad_ones(piped):
    server, feed = piped
    good = line(application())
    huge = line(application(), padding="x" * (16 << 20))
    feed(good + "Usage: x\n" + good[:60] + "\n{}\n" + huge + "y" * (33 << 20) + "\n")
    feed("\ufeff" + good.replace("\n", "\r\n") + good * 497)
    metrics = wait_for_runs(server, 5000)
    assert metrics.value("accel_engine_busy_seconds_total", core="0") == 250
    assert metrics.value("execution_status_total") == 5000
    assert metrics.value("accel_probe_lost_events_total") == 4


def test_application_that_lives_between_two_samples_is_counted(piped):
    server, feed = piped
    feed(line(application(tag="brief")) + line())
    metrics = wait_for_runs(server, 10)
    assert metrics.value("accel_process_busy_seconds_total", tag="brief") == 0.5
    metrics = server.metrics_when(lambda found: not found.find("accel_process_attached"))
    assert not metrics.find("execution_status_total")


def test_same_pid_or_tag_twice_makes_no_series_twice(piped):
    server, feed = piped
    feed(line(application(7, 'a"\n'), application(7, 'a"\n'), application(8, 'a"\n', (0, 25))))
    metrics = wait_for_runs(server, 20)
    assert metrics.by("core", "accel_process_busy_seconds_total", tag='a"\\x0a') == {
        "0": 0.5,
        "1": 0.25,
    }
    assert metrics.by("neuroncore", "neuroncore_utilization_ratio") == {"0": 0.5, "1": 0.25}


def test_failed_group_gives_a_lower_bound_or_nothing(piped):
    server, feed = piped
    broken = application(8, percents=(0, 0), error="cannot read")
    feed(line(application(), broken))
    assert wait_for_runs(server, 20).value("accel_engine_info", core="0", basis="clients") == 1
    feed(line(broken))
    assert not wait_for_runs(server, 30).find("accel_engine_busy_seconds_total")
    assert "cannot read" in server.get("/api/snapshot").body.decode()
    feed(line(application()))
    assert wait_for_runs(server, 40).value("accel_engine_busy_seconds_total", core="0") == 1


def test_core_that_fits_no_device_is_reported_while_it_is_named(piped):
    server, feed = piped
    feed(line(application(percents=(50, 0, 25))))
    wait_for_runs(server, 10)
    assert "do not fit" in server.get("/api/snapshot").body.decode()
    feed(line(application()))
    wait_for_runs(server, 20)
    assert "do not fit" not in server.get("/api/snapshot").body.decode()


def test_monitor_that_cannot_open_the_devices_is_not_an_idle_node(piped):
    server, feed = piped
    feed(line(application()))
    wait_for_runs(server, 10)
    feed(line(neuron_hardware_info={"error": "cannot open /dev/neuron0"}))
    eventually(lambda: "cannot open" in server.get("/api/snapshot").body.decode())
    metrics = server.metrics()
    assert metrics.value("accel_probe_up") == 0
    assert not re.search("^(accel_engine|accel_memory_used|neuroncore_util)", metrics.text, re.M)


def test_late_line_does_not_repeat_what_sysfs_gave(piped, simulate):
    server, feed = piped
    simulate("trn2")
    hardware = {"neuron_device_count": 16, "neuroncore_per_device_count": 4}
    late = application(percents=(100, 0))
    late["report"]["neuroncore_counters"]["period"] = 1000
    feed(line(application(), neuron_hardware_info=hardware))
    server.until("accel_engine_info", basis="measured")
    feed(line(late, neuron_hardware_info=hardware))
    metrics = server.until("accel_engine_info", basis="sampled")
    before = metrics.value("accel_engine_busy_seconds_total", core="0")
    assert before < 100
    feed(line(application(), neuron_hardware_info=hardware))
    after = wait_for_runs(server, 30).value("accel_engine_busy_seconds_total", core="0")
    assert after == pytest.approx(before + 0.5)


def test_monitors_newer_name_for_a_pod_replaces_the_older(piped):
    server, feed = piped
    for name in ("old", "new"):
        pods = {"neuroncores_k8s_info": {"0": {"pod_name": name, "namespace": "ml"}}}
        feed(line(application(), neuron_k8s_info=pods))
        assert server.until("accel_process_attached", pod=name).value(RUNS, pod=name) == 10


def test_memory_on_no_known_device_shows_and_makes_no_device_empty(piped):
    server, feed = piped
    app = application(percents=(0, 0))
    app["report"]["memory_used"] = {"neuron_runtime_used_bytes": {"host": 1, "neuron_device": 2}}
    feed(
        line(app, neuron_hardware_info={"neuron_device_count": 4, "neuroncore_per_device_count": 2})
    )
    metrics = wait_for_runs(server, 10)
    assert metrics.by("location", "accel_process_memory_category_bytes") == {
        "system": 1,
        "device": 2,
    }
    assert not metrics.find("accel_memory_used_bytes")


def test_compat_latency_stands_while_idle_and_goes_with_an_error(piped):
    server, feed = piped
    app = application()
    for runs, latency in ((10, {"p50": 0.5}), (20, None)):
        app["report"]["execution_stats"]["latency_stats"] = {"total_latency": latency}
        feed(line(app))
        assert wait_for_runs(server, runs).value("execution_latency_seconds") == 0.5
    app["report"]["execution_stats"]["error"] = "cannot read"
    feed(line(app))
    eventually(lambda: "cannot read" in server.get("/api/snapshot").body.decode())
    assert not server.metrics().find("execution_latency_seconds")


def test_monitor_that_exits_is_restarted_and_counters_carry_on(accelstat, stand_in, root):
    (root / "lines").write_text(line(application()) * 2)
    server = accelstat.serve(
        *stand_in("[ -e ran ] && wait=60; touch ran; cat lines; sleep ${wait:-0}; exit 3")
    )
    assert wait_for_runs(server, 40).value("accel_engine_busy_seconds_total", core="0") == 2


@pytest.mark.linux
def test_monitor_that_hangs_is_withdrawn_and_replaced(accelstat, stand_in, root):
    (root / "lines").write_text(line(application()))
    server = accelstat.serve(
        *stand_in("echo $$ >>pids; cat lines; exec sleep 100"), "--neuron_compat"
    )
    wait_for_runs(server, 10)
    metrics = server.metrics_when(lambda found: found.value("accel_probe_up") == 0)
    assert not re.search(
        "^(accel_engine|accel_process(?!_groups)|accel_exec|neuron|instance)", metrics.text, re.M
    )
    assert wait_for_runs(server, 20).value("accel_probe_up") == 1
    assert [alive(pid) for pid in (root / "pids").read_text().split()] == [False, True]


def test_doctor_gives_the_exit_status_and_stderr_and_restarts_are_paced(
    accelstat, stand_in, root
):
    flags = stand_in("echo >>starts; echo 'Usage: neuron-monitor'; echo 'no such flag' >&2; exit 2")
    doctor = accelstat.output("doctor", *flags)
    cause = "the tool exited with status 2. Last lines of stderr: "
    assert re.search(f"failing +neuron-monitor: {cause}", doctor)
    assert "Usage: neuron-monitor" in doctor and "no such flag" in doctor
    (root / "starts").unlink()
    started = time.monotonic()
    server = accelstat.serve(*flags)
    eventually(lambda: (root / "starts").exists() and len((root / "starts").read_text()) >= 2)
    assert time.monotonic() - started >= 2  # The first pause.
    server.metrics_when(lambda metrics: metrics.value("accel_probe_up") == 0)


def test_monitor_that_cannot_be_started_is_named(accelstat):
    assert "cannot start /no/monitor: no such file" in accelstat.output(
        "doctor", "--neuron_monitor=/no/monitor"
    )


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.linux
def test_no_child_process_is_left_behind(accelstat, stand_in, root, how):
    server = accelstat.serve(
        *stand_in("trap '' TERM; sleep 300 & echo $$ $! >new; mv new pids; wait")
    )
    pids = eventually(lambda: (root / "pids").exists() and (root / "pids").read_text().split())
    children = Path(f"/proc/{server.process.pid}/task").glob("*/children")
    pids += [pid for path in children for pid in path.read_text().split()]
    server.process.send_signal(how)
    server.process.wait(timeout=PATIENCE_SECONDS)
    assert eventually(lambda: not any(map(alive, pids)))


@pytest.mark.parametrize(
    ("flags", "variables", "socket", "addresses"),
    [
        ([], {}, False, []),
        ([], {}, True, ["unix:/run/neuron.sock"]),
        ([], {"NEURON_RTD_ADDRESS": "unix:/e"}, True, ["unix:/e"]),
        (
            ["--neuron_rtd=unix:/a,unix:/b"],
            {"NEURON_RTD_ADDRESS": "unix:/e"},
            True,
            ["unix:/a", "unix:/b"],
        ),
    ],
)
def test_config_has_one_period_and_the_daemons(
    accelstat, stand_in, root, flags, variables, socket, addresses
):
    if socket:
        (root / "run").mkdir()
        (root / "run/neuron.sock").touch()
    monitor = stand_in('[ "$1" = -c ] && cat "$2" >config; echo "$GOMEMLIMIT" >limit')
    accelstat.output("doctor", *monitor, *flags, variables=variables)
    text = (root / "config").read_text()
    assert text.count('"period"') == 1 and json.loads(text)["period"] == "1s"
    assert [entry.get("address") for entry in json.loads(text)["neuron_runtimes"]] == [
        *addresses,
        None,
    ]
    assert (root / "limit").read_text().strip()


@pytest.mark.parametrize("refused", ["-e execution_stats -e tag_filter", "address"])
def test_monitor_that_refuses_a_config_gets_another(accelstat, stand_in, root, refused):
    (root / "lines").write_text(line(application()))
    script = f'grep -q {refused} "$2" && exit 1; cat lines; exec sleep 60'
    assert wait_for_runs(accelstat.serve(*stand_in(script), "--neuron_rtd=unix:/a"), 10)


def test_monitor_is_found_by_itself_only_where_there_is_hardware(
    accelstat, simulate, root, tmp_path, folder
):
    shutil.copy(simulate("inf2").variables["ACCELSTAT_NEURON_MONITOR"], folder)
    path = {"PATH": str(folder)}
    assert "working  neuron-monitor" in accelstat.output("doctor", "--rootfs", root, variables=path)
    assert "neuron-monitor" not in accelstat.output("doctor", "--rootfs", tmp_path, variables=path)


def test_no_process_groups_leaves_tags_out_of_compat_too(accelstat):
    flags = [
        "--neuron_monitor=-",
        "--neuron_compat",
        "--max_process_groups=0",
        "--format=prometheus",
    ]
    text = accelstat.output(*flags, "--interval=100ms", input=line(application(tag="secret")))
    assert Metrics(text).find("neuron_hardware_info") and "secret" not in text
