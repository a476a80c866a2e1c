"""A real Prometheus scrapes the real binary."""

import subprocess
import time

import pytest

from ..simulator.machines import arc_node
from ..simulator.pacer import install_pacer
from .programs import Metrics, calm_moment, eventually, fetch, free_port, start

# The window's first and last scrapes are 60 s apart, in which the laptop transcodes five times. The
# NPU's count is read once a second, so a shorter window could not give its rate to within 2 %.
WINDOW_SECONDS = 62
WINDOW = f"[{WINDOW_SECONDS}s]"


@pytest.mark.linux
def test_this_machine_agrees_with_node_exporter(accelstat, prometheus, cleanup):
    server = accelstat.serve()
    node = f"127.0.0.1:{free_port()}"
    flags = ["--collector.disable-defaults", "--collector.cpu", "--collector.meminfo"]
    start(
        cleanup,
        ["prometheus-node-exporter", f"--web.listen-address={node}", *flags],
        stderr=subprocess.DEVNULL,
    )
    scraper = prometheus(accelstat=server.address, node=node)
    (total,) = eventually(lambda: scraper.query("node_memory_MemTotal_bytes"))
    assert eventually(lambda: scraper.query("accel_host_memory_total_bytes")) == [total]

    def theirs():
        return Metrics(fetch(f"http://{node}/metrics").body.decode())

    # A counter must lie between two scrapes of node_exporter.
    before = theirs()
    server.wait_for_sample()
    ours, after = server.metrics(), theirs()
    for mode in ("user", "nice", "system", "idle", "iowait", "irq", "softirq", "steal"):
        low, high = (
            sum(s.value for s in m.find("node_cpu_seconds_total", mode=mode))
            for m in (before, after)
        )
        assert (
            low - 0.1 <= ours.value("accel_host_cpu_seconds_total", mode=mode) <= high + 0.1
        ), mode
    # A gauge agrees only at a moment when no other program takes or frees much memory.
    server.metrics_when(
        lambda metrics: metrics.value("accel_host_memory_available_bytes")
        == pytest.approx(theirs().value("node_memory_MemAvailable_bytes"), abs=total / 1000)
    )
    assert ours.value("accel_host_swap_total_bytes") == after.value("node_memory_SwapTotal_bytes")


@pytest.mark.slow
def test_rates_are_true_and_no_counter_falls(accelstat, simulate, root, prometheus, cleanup):
    laptop = simulate("155h")
    node = arc_node(root / "node")
    paced_by_node = install_pacer(accelstat.binary, node.tree.root)
    cleanup.enter_context(node.running())
    server = accelstat.serve("--rootfs", root)
    node_server = accelstat.serve("--rootfs", node.tree.root, variables=paced_by_node)
    scraper = prometheus(laptop=server.address, node=node_server.address)

    highest, transcodes = {}, set()
    deadline = time.monotonic() + WINDOW_SECONDS + 3
    while time.monotonic() < deadline:
        for series, value in server.metrics().counters.items():
            assert value >= highest.get(series, 0), series
            highest[series] = value
        with laptop.lock:
            transcodes |= {process.pid for process in laptop.processes if process.name == "ffmpeg"}
        time.sleep(0.7)
    assert len(transcodes) >= 5
    moment = calm_moment(scraper.address, WINDOW_SECONDS)

    def check(expression, labels, truth):
        found = scraper.query(expression, *labels.split(), moment=moment)
        print(expression, {key: f"{found[key] / true - 1:+.2%}" for key, true in truth.items()})
        assert {key: found[key] for key in truth} == pytest.approx(truth, rel=0.02)

    check(
        f"rate(accel_engine_busy_seconds_total{WINDOW})",
        "job device engine",
        {
            ("laptop", "gpu0", "compute"): 0.72,
            ("laptop", "gpu0", "render"): 0.08,
            ("laptop", "gpu0", "copy"): 0.02,
            ("laptop", "npu0", "npu"): 0.35,
            ("node", "gpu0", "compute"): 0.6,
            ("node", "gpu0", "video"): 0.2,
            ("node", "gpu1", "compute"): 0.5 + 0.3,
        },
    )
    check(
        f"rate(accel_process_busy_seconds_total{WINDOW})",
        "process pod device engine",
        {
            ("python3", None, "gpu0", "compute"): 0.72,
            ("gnome-shell", None, "gpu0", "render"): 0.08,
            ("python3", "llm-0", "gpu0", "compute"): 0.6,
            ("python3", "llm-0", "gpu1", "compute"): 0.5,
            ("ovms", "embed-5d9c7-x2k8p", "gpu1", "compute"): 0.3,
        },
    )
    check(
        f"sum without (mode) (rate(accel_process_cpu_seconds_total{WINDOW}))",
        "job process",
        {("laptop", "python3"): 0.9, ("laptop", "whisper"): 0.15, ("node", "ovms"): 0.4},
    )
    check(
        f"rate(accel_energy_joules_total{WINDOW})",
        "job device",
        {
            ("laptop", "gpu0"): 0.1 + 15.9 * 0.72,
            ("laptop", "npu0"): 0.4 + 6 * 0.35,
            ("node", "gpu0"): 35 + 155 * 0.6,
            ("node", "gpu1"): 20 + 130 * 0.8,
        },
    )
    check(
        f"rate(accel_awake_seconds_total{WINDOW})",
        "job device part",
        {("node", "gpu1", "gt0"): 0.9},
    )

    # A transcode of 8 s starts every 12 s. Each loses its work since the last sample when it
    # exits, which is at most 0.7 s of work with the scrapes above.
    labels = '{job="laptop",process="ffmpeg",engine="video"}'
    rate = f"rate(accel_process_busy_seconds_total{labels}{WINDOW})"
    (video,) = scraper.query(rate, moment=moment)
    print(f"short-lived: {video / (0.25 * 8 / 12) - 1:+.2%}")
    assert 0.25 * (8 - 0.7) / 12 * 0.95 <= video <= 0.25 * 8 / 12 * 1.05
