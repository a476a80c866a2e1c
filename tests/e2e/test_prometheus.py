"""A real Prometheus scrapes the real binary."""

import subprocess
import time

import pytest

from ..simulator.machines import arc_node
from .programs import Metrics, eventually, fetch, free_port, start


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

    # accelstat's sample may be 100 ms old, so bracket it with two scrapes of node_exporter.
    before = Metrics(fetch(f"http://{node}/metrics").body.decode())
    time.sleep(0.3)
    ours = server.metrics()
    after = Metrics(fetch(f"http://{node}/metrics").body.decode())
    for mode in ("user", "nice", "system", "idle", "iowait", "irq", "softirq", "steal"):
        low, high = (
            sum(s.value for s in m.find("node_cpu_seconds_total", mode=mode))
            for m in (before, after)
        )
        assert (
            low - 0.1 <= ours.value("accel_host_cpu_seconds_total", mode=mode) <= high + 0.1
        ), mode
    low, high = sorted(m.value("node_memory_MemAvailable_bytes") for m in (before, after))
    assert (
        low - total / 100 <= ours.value("accel_host_memory_available_bytes") <= high + total / 100
    )
    assert ours.value("accel_host_swap_total_bytes") == after.value("node_memory_SwapTotal_bytes")


@pytest.mark.slow
def test_rates_are_true_and_no_counter_falls(accelstat, simulate, root, prometheus, cleanup):
    laptop = simulate("155h")
    cleanup.enter_context(arc_node(root / "node").running())
    server = accelstat.serve("--rootfs", root)
    scraper = prometheus(
        laptop=server.address, node=accelstat.serve("--rootfs", root / "node").address
    )

    highest, transcodes = {}, set()
    deadline = time.monotonic() + 63
    while time.monotonic() < deadline:
        for series, value in server.metrics().counters.items():
            assert value >= highest.get(series, 0), series
            highest[series] = value
        with laptop.lock:
            transcodes |= {process.pid for process in laptop.processes if process.name == "ffmpeg"}
        time.sleep(0.7)
    assert len(transcodes) >= 5

    def check(expression, labels, truth):
        found = scraper.query(expression, *labels.split())
        print(expression, {key: f"{found[key] / true - 1:+.2%}" for key, true in truth.items()})
        assert {key: found[key] for key in truth} == pytest.approx(truth, rel=0.02)

    check(
        "rate(accel_engine_busy_seconds_total[1m])",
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
        "rate(accel_process_busy_seconds_total[1m])",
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
        "sum without (mode) (rate(accel_process_cpu_seconds_total[1m]))",
        "job process",
        {("laptop", "python3"): 0.9, ("laptop", "whisper"): 0.15, ("node", "ovms"): 0.4},
    )
    check(
        "rate(accel_energy_joules_total[1m])",
        "job device",
        {
            ("laptop", "gpu0"): 0.1 + 15.9 * 0.72,
            ("laptop", "npu0"): 0.4 + 6 * 0.35,
            ("node", "gpu0"): 35 + 155 * 0.6,
            ("node", "gpu1"): 20 + 130 * 0.8,
        },
    )
    check("rate(accel_awake_seconds_total[1m])", "job device part", {("node", "gpu1", "gt0"): 0.9})

    # Five transcodes a minute, of 8 s each. Each loses its work since the last sample when it
    # exits, which is at most 0.7 s of work with the scrapes above.
    (video,) = scraper.query(
        'rate(accel_process_busy_seconds_total{job="laptop",process="ffmpeg",engine="video"}[1m])'
    )
    print(f"short-lived: {video / (0.25 * 5 * 8 / 60) - 1:+.2%}")
    assert 0.25 * 5 * (8 - 0.7) / 60 * 0.95 <= video <= 0.25 * 5 * 8 / 60 * 1.05
