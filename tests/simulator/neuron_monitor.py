"""Stands in for neuron-monitor: writes a simulated node's report once in each period.

As with the real monitor, a line gives the work of the period that has passed, and lists only the
applications that still run. The work of an application's last period is never reported.
"""

import argparse
import json
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

POLL_SECONDS = 0.05
LATE_SECONDS = 0.1  # Between the end of a period and its line. The figure is made up.

Report = dict[str, Any]


def rates(report: Report) -> Iterator[tuple[tuple[int, str, str], dict[str, float], str]]:
    """Yields a key for each rate in the report, the group that holds it, and its name there."""
    for app in report["neuron_runtime_data"]:
        groups = app["report"]
        yield (app["pid"], "", "runs"), groups["execution_stats"]["execution_summary"], "completed"
        for core, counters in groups["neuroncore_counters"]["neuroncores_in_use"].items():
            for name in counters:
                yield (app["pid"], core, name), counters, name


def watch(path: Path, start: float, due: float) -> tuple[Report, float]:
    """Returns the report at `due` with each rate averaged since `start`, and the time by then."""
    amounts: dict[tuple[int, str, str], float] = defaultdict(float)
    text, since = path.read_text(), start
    while True:
        time.sleep(max(min(POLL_SECONDS, due - time.monotonic()), 0))
        now, latest = time.monotonic(), path.read_text()
        if latest != text or now >= due:
            for key, group, name in rates(json.loads(text)):
                amounts[key] += group[name] * (now - since)
            text, since = latest, now
        if now >= due:
            report = json.loads(text)
            for key, group, name in rates(report):
                group[name] = round(amounts[key] / (now - start), 6)
            return report, now


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    parser.add_argument("-c", "--config-file", type=Path)
    arguments = parser.parse_args()
    config = json.loads(arguments.config_file.read_text()) if arguments.config_file else {}
    wanted = int(config.get("period", "5s").removesuffix("s"))

    last = due = time.monotonic()
    late = 0.0  # The first line comes at once.
    while True:
        report, now = watch(arguments.report, last, due)
        period, last = now - last, now
        groups = list(report["system_data"].values())
        for app in report["neuron_runtime_data"]:
            groups += app["report"].values()
            results = app["report"]["execution_stats"]["execution_summary"]
            results["completed"] = round(results["completed"] * period)
        for group in groups:
            group |= {"period": period, "error": ""}
        time.sleep(late)
        print(json.dumps(report, separators=(",", ":")), flush=True)
        due, late = due + wanted, LATE_SECONDS


if __name__ == "__main__":
    main()
