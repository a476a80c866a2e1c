"""Scrapes `serve` during a scenario, and compares the fallback alert with the truth."""

import json
import re
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from .platforms import PLATFORMS
from .scenarios import Scenario
from .session import Driver
from .stage import COMMAND

RULES = Path(__file__).parents[2] / "deploy" / "prometheus" / "rules.yml"

# `serve` takes a sample at least this often. With --interval=20s it reads nothing in between, which
# would take twenty times as long to simulate.
INTERVAL_SECONDS = 20

# The alert averages over 5 minutes and then waits for 10. A scrape and a late source add to that.
WAIT_MINUTES = 10
NOTICE_MINUTES = 18
MINUTES, MINUTES_WITH_FALLBACK = 20, 38
# The rule takes a workload to be on the CPU below this load, and above half a CPU.
MIN_LOAD = 0.01
MIN_CPUS = 0.8


@dataclass(frozen=True)
class Alert:
    scenario: Scenario
    minute: int | None  # When the alert first fired for the workload.
    faults: list[str]


def for_rules(scenario: Scenario) -> Scenario:
    """Stretches a scenario to the rules' time scale, with enough CPU load to draw the alert."""
    minutes = MINUTES_WITH_FALLBACK if scenario.workload == "falls-back" else MINUTES
    cpus = scenario.cpus if scenario.waits_for_server else max(scenario.cpus, MIN_CPUS)
    stretched = replace(scenario.stretched(60 * minutes), cpus=cpus)
    if scenario.workload == "lists" and stretched.use:  # Listing devices takes no longer.
        return replace(stretched, use=replace(stretched.use, closes=stretched.use.opens + 0.03))
    return stretched


def interval_for(scenario: Scenario) -> float:
    return min(INTERVAL_SECONDS, PLATFORMS[scenario.machine].longest_interval)


def is_plain_fallback(scenario: Scenario) -> bool:
    """Returns whether the workload ends on the CPU, and the machine's sources can show that."""
    if scenario.cpus < MIN_CPUS or scenario.busy_seconds(scenario.seconds - 60 * NOTICE_MINUTES):
        return False
    for device in PLATFORMS[scenario.machine].devices:
        is_target = device == scenario.device
        holds = is_target and scenario.use is not None and scenario.use.closes > scenario.seconds
        # Without root, a service could hold the device for the workload unseen.
        users_known = device.lists_users and (scenario.root or not device.service)
        if device.tells_apps_apart(scenario.root) or (users_known and not holds):
            continue
        others_work = device.desktop or (is_target and scenario.neighbour is not None)
        if others_work or not device.activity.allows(scenario.root):
            return False
    return True


def _series(instance: int, scrapes: list[str], names: set[str]) -> list[dict[str, str]]:
    """Returns promtool's input, in which the first scrape is at minute 1."""
    values: dict[str, dict[int, str]] = {}
    for minute, scrape in enumerate(scrapes, 1):
        for name, labels, value in re.findall(r"^(\w+)(?:\{(.*)\})? (\S+)$", scrape, re.M):
            if name in names:
                series = f'{name}{{instance="{instance}",{labels}}}'
                values.setdefault(series, {})[minute] = value
    return [
        {
            "series": series,
            "values": " ".join(
                seen.get(minute, "stale" if minute - 1 in seen else "_")
                for minute in range(len(scrapes) + 2)
            ),
        }
        for series, seen in values.items()
    ]


def _first_firing(series: list[dict[str, str]]) -> dict[int, int]:
    """Returns the minute by instance. promtool prints a result only if it did not expect it."""
    firing = f'ALERTS{{alertname="AccelWorkloadOnCPU",alertstate="firing",workload="{COMMAND}"}}'
    first = f"min by (instance) (min_over_time(timestamp({firing})[1h:1m])) / 60"
    query = {"expr": f"{first} or vector(-1)", "eval_time": f"{MINUTES_WITH_FALLBACK}m"}
    test = {"interval": "1m", "input_series": series, "promql_expr_test": [query]}
    with tempfile.NamedTemporaryFile("w", suffix=".yml") as file:
        json.dump({"rule_files": [str(RULES)], "evaluation_interval": "1m", "tests": [test]}, file)
        file.flush()
        done = subprocess.run(
            ["promtool", "test", "rules", file.name], capture_output=True, encoding="utf-8"
        )
    output = done.stdout + done.stderr
    if not re.search(r"got:.*\{\} -1", output, re.S):
        raise RuntimeError(f"promtool could not evaluate the rules:\n{output}")
    found = re.findall(r'\{instance="(\d+)"\} ([-+.\dE]+)', output)
    return {int(instance): round(float(minute)) for instance, minute in found}


def _judge(scenario: Scenario, minute: int | None) -> Alert:
    if minute is None or 60 * minute >= scenario.seconds:  # The series end with the scenario.
        missed = is_plain_fallback(scenario)
        return Alert(scenario, None, ["the alert never fired for a fallback"] if missed else [])
    load = scenario.busy_seconds(60 * (minute - WAIT_MINUTES), 60 * minute) / (60 * WAIT_MINUTES)
    fault = f"the alert fired at minute {minute}, at a true load of {load:.0%}"
    return Alert(scenario, minute, [fault] if load > MIN_LOAD else [])


def judge_all(driver: Driver, scenarios: Sequence[Scenario]) -> list[Alert]:
    names = set(re.findall(r"\baccel_\w+", RULES.read_text()))
    stretched = [for_rules(scenario) for scenario in scenarios]
    series = []
    for number, scenario in enumerate(stretched):
        scrapes = driver.watch(scenario, "serve", interval_for(scenario))["scrape"]
        series += _series(number, scrapes, names)
    minutes = _first_firing(series)
    return [_judge(scenario, minutes.get(number)) for number, scenario in enumerate(stretched)]
