"""Compares the report of `run` with the truth."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .scenarios import Scenario
from .session import Driver

INTERVAL_SECONDS = 0.1

# --expect takes whole percentages here, and some drivers round their load to one.
ROUNDING_PERCENT = 1

# The spans of the phases that driver.cc marks, in seconds from the command's start.
PHASES: dict[str, list[tuple[float, float]]] = {
    "(start)": [(0, 0.23)],
    "early": [(0.23, 1.31), (1.34, 1.47)],
    "blink": [(1.31, 1.34)],
    "late": [(1.47, math.inf)],
}


@dataclass(frozen=True)
class Verdict:
    scenario: Scenario
    answer: str  # For the scenario's device. "Elsewhere" counts as cannot_tell.
    faults: list[str]
    text: str
    last_phase_answer: str = "cannot_tell"


def _check_device(device: dict[str, Any], busy: float, wall: float) -> list[str]:
    faults = []
    if device["used"] == ("no" if busy > 0 else "yes"):
        faults.append(f"a wrong {device['used']}")
    if device["used"] not in ("yes", "no") and not device.get("cure"):
        faults.append("cannot tell, without a cure")
    times = [device.get(name, {}).get("value", 0) for name in ("busy_seconds", "awake_seconds")]
    for engine in device.get("engines", []):
        times += [engine.get("own_seconds", 0), engine.get("device_seconds", 0)]
    if max(times) > wall + 1e-6:
        faults.append(f"{max(times):.3f} s busy in {wall:.3f} s")
    return [f"{device['device']}: {fault}" for fault in faults]


def _check_expectations(answers: str, percent: float) -> list[str]:
    """`answers` has a letter for each threshold from 0 to 100 %."""
    faults = []
    if (highest_met := answers.rfind("y")) > percent + ROUNDING_PERCENT:
        faults.append(f"--expect is met for {highest_met} % at a true {percent:.1f} %")
    if 0 < (lowest_unmet := answers.find("n", 1)) < percent - ROUNDING_PERCENT:
        faults.append(f"--expect is not met for {lowest_unmet} % at a true {percent:.1f} %")
    return faults


def _check_span(
    devices: list[dict[str, Any]], expected: str, target: str, busy: float, wall: float
) -> list[str]:
    """Checks the report of a whole run, or of one phase."""
    faults = []
    for device in devices:
        faults += _check_device(device, busy if device["device"] == target else 0, wall)
    expectations = dict(line.split() for line in expected.splitlines())
    return faults + _check_expectations(expectations[target], 100 * busy / wall)


def _answer(devices: list[dict[str, Any]], target: str) -> str:
    used: str = next(device["used"] for device in devices if device["device"] == target)
    return used.replace("elsewhere", "cannot_tell")


def judge(driver: Driver, scenario: Scenario) -> Verdict:
    outputs = driver.watch(scenario, "run", INTERVAL_SECONDS)
    report, text = json.loads(outputs["report"][0]), outputs["text"][0]
    devices, phases, target = report["devices"], report["phases"], scenario.device.name
    if all(device["device"] != target for device in devices):
        return Verdict(scenario, "cannot_tell", [f"{target} is not listed"], text)
    whole, *parts = outputs["expect"]
    faults = _check_span(devices, whole, target, scenario.busy_seconds(), report["wall_seconds"])
    for phase, expected in zip(phases, parts, strict=True):
        busy = sum(scenario.busy_seconds(*span) for span in PHASES[phase["name"]])
        found = _check_span(phase["devices"], expected, target, busy, phase["seconds"])
        faults += [f"in phase {phase['name']}: {fault}" for fault in found]
    last_answer = _answer(phases[-1]["devices"], target)
    return Verdict(scenario, _answer(devices, target), faults, text, last_answer)


def judge_all(driver: Driver, scenarios: Sequence[Scenario]) -> list[Verdict]:
    return [judge(driver, scenario) for scenario in scenarios]
